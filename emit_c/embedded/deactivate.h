/* Moves `at` to the next block of a level in the box, and in the node above if there is one. Gives 0 past the
 * last. */
UIR_DEVICE int uir_step(const uir_layout* layout, int level, const int32_t* first, const int32_t* last,
                        int32_t* at) {
  for (int axis = layout->rank; axis-- > 0;) {
    const int64_t size = level > layout->levels ? 1 : layout->extents[level][axis],
                  above = layout->extents[level - 1][axis];
    const int64_t next = (at[axis] / size + 1) * size, start = at[axis] / above * above;
    const int fits = next <= last[axis] && next < start + above;
    at[axis] = (int32_t)(fits ? next : start > first[axis] ? start : first[axis]);
    if (fits) return 1;
  }
  return 0;
}

/* Zeros a box, and gives back the leaves that it covers. Inner nodes go too, unless other threads may be in
 * them. */
UIR_DEVICE void uir_deactivate(const uir_sparse* tree, const int32_t* first, const int32_t* last,
                               int is_alone) {
  const uir_layout* layout = &tree->layout;
  int32_t at[16];
  int is_all = is_alone;
  for (int axis = 0; axis < layout->rank; axis++) {
    at[axis] = first[axis];
    is_all &= first[axis] == 0 && last[axis] == layout->extents[0][axis] - 1;
  }
  if (is_all) {
    int64_t entries = 1;
    for (int axis = 0; axis < layout->rank; axis++)
      entries *= (layout->extents[0][axis] - 1) / layout->extents[1][axis] + 1;
    for (int64_t k = 0; k < entries; k++) UIR_DROP(layout, (void**)tree->root + k, 1);
    return;
  }
  for (int level = 1; level > 0;) {
    void* node = tree->root;
    for (level = 0; node && level < layout->levels;) {
      int64_t index = 0;
      int is_covered = is_alone || level + 1 == layout->levels;
      for (int axis = 0; axis < layout->rank; axis++) {
        const int64_t above = layout->extents[level][axis], size = layout->extents[level + 1][axis];
        const int64_t start = at[axis] / size * size;
        index = index * ((above - 1) / size + 1) + at[axis] % above / size;
        is_covered &= start >= first[axis] && start + size - 1 <= last[axis];
      }
      if (is_covered) UIR_DROP(layout, (void**)node + index, level + 1);
      node = UIR_CHILD(node, index);
      level++;
    }
    for (int more = node != NULL; more; more = uir_step(layout, level + 1, first, last, at)) {
      int64_t place = 0;
      for (int axis = 0; axis < layout->rank; axis++)
        place = place * layout->extents[level][axis] + at[axis] % layout->extents[level][axis];
      for (int byte = 0; byte < layout->element_bytes; byte++)
        ((char*)node)[place * layout->element_bytes + byte] = 0;
    }
    while (level > 0 && !uir_step(layout, level, first, last, at)) level--;
  }
}
