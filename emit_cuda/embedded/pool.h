// On the GPU a sparse buffer lives in one allocation, which starts zeroed: this head, then inner nodes, then
// leaves. Threads take nodes from it in turn. What they give back is lost until the host next lists the
// leaves.
#ifndef UIR_POOL_1
#define UIR_POOL_1

struct uir_pool_head {
  uir_sparse tree;
  unsigned long long next[2], end[2];  // addresses, for inner nodes and for leaves
  unsigned failed;
};

// A thread that finds a null pointer puts 1 there while it takes the node, so that no other takes one too.
static __device__ inline void* uir_pool_child(void* node, int64_t index) {
  const unsigned long long found = node ? __ldcv((const unsigned long long*)node + index) : 0;
  return (void*)(found == 1 ? 0 : found);
}

[[maybe_unused]] static __device__ inline void* uir_pool_grow(uir_pool_head* pool, void* node, int64_t index,
                                                              size_t bytes, int is_leaf) {
  if (void* found = uir_pool_child(node, index); found || !node) return found;
  unsigned long long* slot = (unsigned long long*)node + index;
  unsigned long long found = 1;
  while (found == 1) {
    found = atomicCAS(slot, 0ull, 1ull);
    if (found != 0) continue;
    found = atomicAdd(&pool->next[is_leaf], (unsigned long long)(bytes + 15) / 16 * 16);
    if (found + bytes > pool->end[is_leaf]) {
      found = 0;
      atomicExch(&pool->failed, 1u);
    }
    atomicExch(slot, found);
  }
  return (void*)found;
}

// The host's side of a pool.
struct uir_pool {
  uir_pool_head* device = nullptr;
  uir_pool_head start = {};  // as the head was at first
  size_t bytes = 0;

  uir_pool() = default;
  uir_pool(const uir_pool&) = delete;
  ~uir_pool() { cudaFree(device); }

  // `room` is the bytes for leaves, and again for inner nodes.
  cudaError_t make(const uir_layout* layout, size_t room) {
    const auto padded = [](size_t size) { return (size + 255) / 256 * 256; };
    const size_t zeros = padded(sizeof start), root = zeros + padded(uir_node_bytes(layout, layout->levels));
    const size_t nodes = root + padded(uir_node_bytes(layout, 0)),
                 leaves = nodes + (layout->levels > 1 ? padded(room) : 0);
    UIR_TRY(cudaMalloc((void**)&device, bytes = leaves + padded(room)));
    const uintptr_t base = (uintptr_t)device;
    start = {{*layout, (void*)(base + root), (void*)(base + zeros)},
             {base + nodes, base + leaves},
             {base + leaves, base + bytes},
             0};
    return cudaSuccess;
  }

  // Makes it hold what the tree does, or nothing.
  cudaError_t upload(const uir_sparse* tree, cudaStream_t stream) {
    uir_pool_head head = start;
    UIR_TRY(cudaMemsetAsync(device, 0, bytes, stream));
    if (tree) {
      size_t needed[2] = {0, 0};
      measure(tree->root, 0, needed);
      if (head.next[0] + needed[0] > head.end[0] || head.next[1] + needed[1] > head.end[1])
        return cudaErrorMemoryAllocation;
      const size_t inner = head.next[0] + needed[0] - (uintptr_t)head.tree.root;
      const Memory image(inner + needed[1]);
      if (!image.at) return cudaErrorMemoryAllocation;
      char* const places[2] = {image.at + (head.next[0] - (uintptr_t)head.tree.root), image.at + inner};
      pack(tree->root, 0, (unsigned long long*)image.at, places, head);
      UIR_TRY(cudaMemcpyAsync(head.tree.root, image.at, inner, cudaMemcpyHostToDevice, stream));
      UIR_TRY(cudaMemcpyAsync((void*)start.next[1], places[1], needed[1], cudaMemcpyHostToDevice, stream));
      UIR_TRY(cudaStreamSynchronize(stream));
    }
    UIR_TRY(cudaMemcpyAsync(device, &head, sizeof head, cudaMemcpyHostToDevice, stream));
    return cudaStreamSynchronize(stream);
  }

  // Makes the tree hold what it does. On an error the tree is as it was.
  cudaError_t download(uir_sparse* tree, cudaStream_t stream) const {
    Listing found;
    UIR_TRY(list(found, stream));
    const Memory leaves(found.leaf_bytes);
    if (!leaves.at) return cudaErrorMemoryAllocation;
    UIR_TRY(fetch(leaves.at, (const void*)start.next[1], found.leaf_bytes, stream));
    uir_sparse* fresh = uir_sparse_make(layout());
    int64_t done = 0;
    for (int32_t origin[16]; fresh && done < found.list.count; done++) {
      uir_origin_of(layout(), found.list.leaves[done].key, origin);
      void* leaf = uir_sparse_reach(fresh, origin);
      if (!leaf) break;
      memcpy(leaf, leaves.at + ((uintptr_t)found.list.leaves[done].elements - start.next[1]),
             uir_node_bytes(layout(), layout()->levels));
    }
    const bool is_whole = fresh && done == found.list.count;
    if (is_whole) {
      void* old = tree->root;
      tree->root = fresh->root;
      fresh->root = old;
    }
    uir_sparse_free(fresh);
    return is_whole ? cudaSuccess : cudaErrorMemoryAllocation;
  }

  // Waits for the stream, and says whether a leaf could not be had since the last check.
  cudaError_t check(cudaStream_t stream) const {
    unsigned failed = 0;
    UIR_TRY(fetch(&failed, &device->failed, sizeof failed, stream));
    if (failed) UIR_TRY(cudaMemsetAsync(&device->failed, 0, sizeof failed, stream));
    return failed ? cudaErrorMemoryAllocation : cudaSuccess;
  }

  // The active leaves, on the device.
  struct Leaves {
    uir_leaf* leaves = nullptr;
    int32_t count = 0;

    ~Leaves() { cudaFree(leaves); }
  };

  // If most of what has been taken was given back, it also packs the rest.
  cudaError_t list_for_kernels(Leaves& result, cudaStream_t stream) {
    Listing found;
    UIR_TRY(check(stream));
    UIR_TRY(list(found, stream));
    if (found.leaf_bytes >
        2 * found.list.count * size_of(layout()->levels) + (start.end[1] - start.next[1]) / 8) {
      uir_sparse* copy = uir_sparse_make(layout());
      cudaError_t status = copy ? download(copy, stream) : cudaErrorMemoryAllocation;
      if (status == cudaSuccess) status = upload(copy, stream);
      uir_sparse_free(copy);
      UIR_TRY(status);
    }
    result.count = (int32_t)found.list.count;
    if (result.count == 0) return cudaSuccess;
    UIR_TRY(cudaMalloc((void**)&result.leaves, result.count * sizeof(uir_leaf)));
    UIR_TRY(cudaMemcpyAsync(result.leaves, found.list.leaves, result.count * sizeof(uir_leaf),
                            cudaMemcpyHostToDevice, stream));
    return cudaStreamSynchronize(stream);
  }

  const uir_layout* layout() const { return &start.tree.layout; }

 private:
  struct Memory {
    char* at;

    explicit Memory(size_t size) : at((char*)calloc(1, size + 1)) {}
    ~Memory() { free(at); }
  };

  struct Listing {
    uir_list list = {};
    size_t leaf_bytes = 0;  // that have been taken

    ~Listing() { free(list.leaves); }
  };

  static cudaError_t fetch(void* to, const void* from, size_t size, cudaStream_t stream) {
    UIR_TRY(cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToHost, stream));
    return cudaStreamSynchronize(stream);
  }

  size_t size_of(int level) const { return (uir_node_bytes(layout(), level) + 15) / 16 * 16; }

  cudaError_t list(Listing& found, cudaStream_t stream) const {
    unsigned long long next[2];
    UIR_TRY(fetch(next, device->next, sizeof next, stream));
    for (int kind = 0; kind < 2; kind++)
      next[kind] = next[kind] < start.end[kind] ? next[kind] : start.end[kind];
    const Memory nodes(next[0] - (uintptr_t)start.tree.root);
    if (!nodes.at) return cudaErrorMemoryAllocation;
    UIR_TRY(fetch(nodes.at, start.tree.root, next[0] - (uintptr_t)start.tree.root, stream));
    found.list = uir_list_leaves(layout(), nodes.at, (uintptr_t)nodes.at - (uintptr_t)start.tree.root);
    found.leaf_bytes = next[1] - start.next[1];
    return found.list.count < 0 ? cudaErrorMemoryAllocation : cudaSuccess;
  }

  void measure(const void* node, int level, size_t* needed) const {
    for (size_t k = level < layout()->levels ? uir_node_bytes(layout(), level) / sizeof(void*) : 0;
         k-- > 0;) {
      if (!((void* const*)node)[k]) continue;
      needed[level + 1 == layout()->levels] += size_of(level + 1);
      measure(((void* const*)node)[k], level + 1, needed);
    }
  }

  // Copies a node's children to `places`, which stand for the starts of the pool's two parts.
  void pack(const void* node, int level, unsigned long long* copy, char* const* places,
            uir_pool_head& head) const {
    const int is_leaf = level + 1 == layout()->levels;
    for (size_t k = uir_node_bytes(layout(), level) / sizeof(void*); k-- > 0;) {
      const void* child = ((void* const*)node)[k];
      if (!child) continue;
      copy[k] = head.next[is_leaf];
      head.next[is_leaf] += size_of(level + 1);
      char* own = places[is_leaf] + (copy[k] - start.next[is_leaf]);
      is_leaf ? (void)memcpy(own, child, uir_node_bytes(layout(), level + 1))
              : pack(child, level + 1, (unsigned long long*)own, places, head);
    }
  }
};

// For one from calloc. Gives null.
[[maybe_unused]] static inline uir_pool* uir_pool_free(uir_pool* pool) {
  if (pool) pool->~uir_pool();
  free(pool);
  return nullptr;
}

#endif
