/* A sparse buffer is a tree. Its inner nodes are arrays of pointers, null where nothing is active, and its
   leaves are dense. Any emitted file takes a handle that another has made for the same layout. */
#ifndef UIR_SPARSE_1
#define UIR_SPARSE_1
/* NOLINTBEGIN(modernize-use-using,performance-no-int-to-ptr): this is C */

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define UIR_HELPER static inline __attribute__((unused))
#ifdef _OPENMP
#define UIR_GET(slot) __atomic_load_n(slot, __ATOMIC_ACQUIRE)
#define UIR_SET(slot, to) __atomic_store_n(slot, to, __ATOMIC_RELEASE)
#define UIR_CLAIM(slot, found, to) \
  __atomic_compare_exchange_n(slot, found, to, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)
#else
#define UIR_GET(slot) (*(slot))
#define UIR_SET(slot, to) (*(slot) = (to))
#define UIR_CLAIM(slot, found, to) (*(slot) = (to), 1)
#endif

/* Level 0 is the root, which has the buffer's extents, and level `levels` is a leaf. */
typedef struct uir_layout {
  int32_t element_bytes, rank, levels;
  int32_t extents[17][16];
} uir_layout;

typedef struct uir_sparse {
  uir_layout layout;
  void* root;
  void* zeros; /* stands in for a leaf that is not active */
} uir_sparse;

/* A leaf's key is its row-major position among all those that there is room for. */
typedef struct uir_leaf {
  int64_t key;
  void* elements;
} uir_leaf;

UIR_HELPER int64_t uir_children(const uir_layout* layout, int level, int axis) {
  return (layout->extents[level][axis] - 1) / layout->extents[level + 1][axis] + 1;
}

UIR_HELPER size_t uir_node_bytes(const uir_layout* layout, int level) {
  size_t bytes = level == layout->levels ? (size_t)layout->element_bytes : sizeof(void*);
  for (int axis = 0; axis < layout->rank; axis++)
    bytes *=
        (size_t)(level == layout->levels ? layout->extents[level][axis] : uir_children(layout, level, axis));
  return bytes;
}

UIR_HELPER void uir_free_node(const uir_layout* layout, void* node, int level) {
  for (size_t k = node && level < layout->levels ? uir_node_bytes(layout, level) / sizeof(void*) : 0;
       k-- > 0;) {
    if (((void**)node)[k]) uir_free_node(layout, ((void**)node)[k], level + 1);
  }
  free(node);
}

UIR_HELPER void uir_sparse_free(uir_sparse* tree) {
  if (!tree) return;
  uir_free_node(&tree->layout, tree->root, 0);
  free(tree->zeros);
  free(tree);
}

/* Null if there is no memory. */
UIR_HELPER uir_sparse* uir_sparse_make(const uir_layout* layout) {
  uir_sparse* tree = (uir_sparse*)malloc(sizeof *tree);
  if (!tree) return NULL;
  tree->layout = *layout;
  tree->root = calloc(1, uir_node_bytes(layout, 0));
  tree->zeros = calloc(1, uir_node_bytes(layout, layout->levels));
  if (tree->root && tree->zeros) return tree;
  uir_sparse_free(tree);
  return NULL;
}

UIR_HELPER int uir_has_layout(const uir_sparse* tree, const uir_layout* layout) {
  return tree && memcmp(&tree->layout, layout, sizeof *layout) == 0;
}

UIR_HELPER void* uir_child(void* node, int64_t index) { return node ? UIR_GET((void**)node + index) : NULL; }

/* The child, which is made if it is missing. Of threads that make it at once, one wins. Null if there is no
 * memory. */
UIR_HELPER void* uir_grow(void* node, int64_t index, size_t bytes) {
  void* found = uir_child(node, index);
  void* fresh = node && !found ? calloc(1, bytes) : NULL;
  if (fresh && UIR_CLAIM((void**)node + index, &found, fresh)) return fresh;
  free(fresh);
  return found;
}

/* The element at some coordinates, whose leaf becomes active. Null if there is no memory. */
UIR_HELPER void* uir_sparse_reach(uir_sparse* tree, const int32_t* at) {
  const uir_layout* layout = &tree->layout;
  void* node = tree->root;
  int64_t place = 0;
  for (int level = 0; level < layout->levels; level++) {
    int64_t index = 0;
    for (int axis = 0; axis < layout->rank; axis++)
      index = index * uir_children(layout, level, axis) +
              at[axis] % layout->extents[level][axis] / layout->extents[level + 1][axis];
    node = uir_grow(node, index, uir_node_bytes(layout, level + 1));
  }
  for (int axis = 0; axis < layout->rank; axis++)
    place = place * layout->extents[layout->levels][axis] + at[axis] % layout->extents[layout->levels][axis];
  return node ? (char*)node + place * layout->element_bytes : NULL;
}

UIR_HELPER void uir_origin_of(const uir_layout* layout, int64_t key, int32_t* origin) {
  for (int axis = layout->rank; axis-- > 0;) {
    const int32_t leaf = layout->extents[layout->levels][axis], count = layout->extents[0][axis] / leaf;
    origin[axis] = (int32_t)(key % count) * leaf;
    key /= count;
  }
}

typedef struct uir_list {
  uir_leaf* leaves; /* to be freed */
  int64_t count, room;
} uir_list;

/* Each pointer to an inner node is `shift` bytes from where that node is. Gives 0 if there is no memory. */
UIR_HELPER int uir_collect(const uir_layout* layout, void* const* node, int level, int64_t key,
                           uintptr_t shift, uir_list* list) {
  const int32_t* leaf = layout->extents[layout->levels];
  const int32_t entries = (int32_t)(uir_node_bytes(layout, level) / sizeof(void*));
  int32_t children[16];
  int64_t steps[16], stride = 1;
  for (int axis = layout->rank; axis-- > 0; stride *= layout->extents[0][axis] / leaf[axis]) {
    children[axis] = (int32_t)uir_children(layout, level, axis);
    steps[axis] = layout->extents[level + 1][axis] / leaf[axis] * stride;
  }
  for (int32_t k = 0; k < entries; k++) {
    if (!node[k]) continue;
    int64_t own = key;
    for (int32_t axis = layout->rank, rest = k; axis-- > 0; rest /= children[axis])
      own += rest % children[axis] * steps[axis];
    if (level + 1 < layout->levels) {
      if (!uir_collect(layout, (void* const*)((uintptr_t)node[k] + shift), level + 1, own, shift, list))
        return 0;
      continue;
    }
    if (list->count == list->room) { /* with as much again, for sorting */
      void* larger =
          realloc(list->leaves, 2 * (size_t)(list->room = 4 * list->room + 256) * sizeof(uir_leaf));
      if (!larger) return 0;
      list->leaves = (uir_leaf*)larger;
    }
    list->leaves[list->count].key = own;
    list->leaves[list->count++].elements = node[k];
  }
  return 1;
}

/* The active leaves in the order of their keys, by a radix sort. The count is -1 if there is no memory. */
UIR_HELPER uir_list uir_list_leaves(const uir_layout* layout, const void* root, uintptr_t shift) {
  uir_list list = {NULL, 0, 0};
  if (!uir_collect(layout, (void* const*)root, 0, 0, shift, &list) || list.count > INT32_MAX) list.count = -1;
  int64_t varying = 0;
  for (int64_t k = 1; k < list.count; k++) varying |= list.leaves[k].key ^ list.leaves[0].key;
  for (int low = 0; low < 63 && varying >> low != 0; low += 8) {
    int64_t starts[257] = {0};
    uir_leaf* sorted = list.leaves + list.count;
    while ((varying >> low & 1) == 0) low++;
    for (int64_t k = 0; k < list.count; k++) starts[(list.leaves[k].key >> low & 255) + 1]++;
    for (int digit = 1; digit < 256; digit++) starts[digit] += starts[digit - 1];
    for (int64_t k = 0; k < list.count; k++)
      sorted[starts[list.leaves[k].key >> low & 255]++] = list.leaves[k];
    memcpy(list.leaves, sorted, (size_t)list.count * sizeof *sorted);
  }
  return list;
}

/* Stores `count` values, each at `rank` coordinates. Gives 1 if memory ran out, and 2, with nothing stored,
   if some coordinate is outside the buffer. */
UIR_HELPER int uir_sparse_fill(uir_sparse* tree, int64_t count, const int32_t* coordinates,
                               const void* values) {
  const int64_t rank = tree->layout.rank, bytes = tree->layout.element_bytes;
  for (int64_t k = 0; k < count * rank; k++) {
    if (coordinates[k] < 0 || coordinates[k] >= tree->layout.extents[0][k % rank]) return 2;
  }
  for (int64_t k = 0; k < count; k++) {
    void* element = uir_sparse_reach(tree, coordinates + k * rank);
    if (!element) return 1;
    memcpy(element, (const char*)values + k * bytes, (size_t)bytes);
  }
  return 0;
}

/* Gives the number of active leaves, or -1 if there is no memory, and copies out the first `room` with their
   origins. Either array may be null. */
UIR_HELPER int64_t uir_sparse_list(const uir_sparse* tree, int64_t room, int32_t* origins, void* elements) {
  const uir_list list = uir_list_leaves(&tree->layout, tree->root, 0);
  const size_t bytes = uir_node_bytes(&tree->layout, tree->layout.levels);
  for (int64_t k = 0; k < list.count && k < room; k++) {
    if (origins) uir_origin_of(&tree->layout, list.leaves[k].key, origins + k * tree->layout.rank);
    if (elements) memcpy((char*)elements + (size_t)k * bytes, list.leaves[k].elements, bytes);
  }
  free(list.leaves);
  return list.count;
}

/* NOLINTEND(modernize-use-using,performance-no-int-to-ptr) */
#endif
