#include "emit_c/names.h"

#include <fmt/core.h>

#include <cctype>
#include <set>

#include "text/strings.h"
#include "uir/math/recipe.h"

namespace uir {
namespace {

// Keywords of C and C++, and what the emitted code or its headers use.
constexpr std::string_view kTaken =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl concept const "
    "consteval "
    "constexpr constinit continue decltype default delete do double else enum explicit export extern false "
    "float for "
    "friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq "
    "private "
    "protected public register requires restrict return short signed sizeof static static_assert struct "
    "switch "
    "template this thread_local throw true try typedef typeid typename typeof union unsigned using virtual "
    "void "
    "volatile while xor xor_eq main linux unix i386 math_errhandling signbit aligned_alloc malloc free "
    "memcpy "
    "memset fabs "
    "fabsf rint rintf calloc";

// As sqrt and sqrtf are: the C for such an op calls them.
bool is_libm_name(std::string_view name) {
  const auto is_called = [](std::optional<Op> op) {
    return op && info(*op).domain == Domain::Floats && !has_recipe(*op) && *op != Op::Round &&
           *op != Op::Detach;
  };
  return is_called(op_named(name)) ||
         (name.ends_with('f') && is_called(op_named(name.substr(0, name.size() - 1))));
}

// A variable may hide these, but a function would clash with them. The first list's also take an f or an l.
constexpr std::string_view kOfLibm =
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 "
    "fabs fdim finite floor fma fmax fmin fmod frexp gamma hypot ilogb isfinite isinf isnan j0 j1 jn "
    "ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nan nearbyint nextafter "
    "nexttoward pow remainder remquo rint round scalbln scalbn sin sinh sqrt tan tanh tgamma trunc y0 "
    "y1 yn";
constexpr std::string_view kOfLibc =
    "abort abs assert calloc clock div errno exit index labs llabs malloc memchr memcmp memmove printf "
    "putchar puts qsort rand realloc remove rename scanf std stderr stdin stdout strcat strcmp strcpy "
    "strlen system time tolower toupper";

bool is_of_the_library(std::string_view name) {
  const auto is_among = [](std::string_view words, std::string_view word) {
    return std::ranges::count(split(words, ' '), word) > 0;
  };
  const bool has_suffix = name.ends_with('f') || name.ends_with('l');
  return is_among(kOfLibc, name) || is_among(kOfLibm, name) ||
         (has_suffix && is_among(kOfLibm, name.substr(0, name.size() - 1)));
}

bool is_like_a_stride(std::string_view name) {
  const size_t stem = name.find_last_not_of("0123456789") + 1;
  return stem < name.size() && name.substr(0, stem).ends_with("_stride");
}

bool is_clear(const std::string& name) {
  static const std::vector<std::string_view> taken = split(kTaken, ' ');
  const bool like_a_macro = name.size() > 2 && std::isupper(static_cast<unsigned char>(name[0])) &&
                            !std::islower(static_cast<unsigned char>(name[1]));
  return std::isalpha(static_cast<unsigned char>(name[0])) && !like_a_macro && !name.starts_with("uir_") &&
         !name.starts_with("omp_") && !name.ends_with("_t") && std::ranges::count(taken, name) == 0 &&
         !is_libm_name(name);
}

}  // namespace

bool is_free_c_name(const std::string& name) {
  return !name.empty() &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) || c == '_'; }) &&
         is_clear(name) && !is_of_the_library(name);
}

IdMap<std::string> c_names(const Analysis& analysis, bool own) {
  IdMap<std::string> names(analysis.program.size());
  std::set<std::string> used;
  size_t count = 0;
  const auto give = [&](Id id, char prefix) {
    if (analysis[id].op == Op::Free) return;
    std::string name = !own                          ? fmt::format("{}{}", prefix, count++)
                       : is_clear(analysis[id].name) ? analysis[id].name
                                                     : "v_" + analysis[id].name;
    std::ranges::replace(name, '.', '_');
    if (own && !is_clear(name)) name.insert(0, name.starts_with("v_") ? "" : "v_");
    while (own && (name.ends_with("_t") || is_like_a_stride(name) || !used.insert(name).second)) name += '_';
    names[id] = std::move(name);
  };
  const auto is_inline = [&](Id id) { return is_constant(analysis[id].op) && analysis.is_scalar(id); };

  // A size is an argument, so it always has its own name.
  for (const FreeSize& size : analysis.free_sizes) {
    const bool is_numbered = size.name.find_first_of("brv") == 0 &&
                             size.name.find_first_not_of("0123456789", 1) == std::string::npos;
    std::string name =
        is_clear(size.name) && !is_like_a_stride(size.name) && (!is_numbered || size.name.size() == 1)
            ? size.name
            : "size_" + size.name;
    std::ranges::replace(name, '.', '_');
    while (name.ends_with("_t") || is_like_a_stride(name) || !used.insert(name).second) name += '_';
    names[size.id] = std::move(name);
  }
  for (Id param : analysis.params) give(param, 'b');
  std::set<std::pair<DType, Word>> constants;
  for (Id id : analysis.program.ids()) {
    if (analysis.placement.needed[id] && is_inline(id) &&
        constants.emplace(analysis.dtype(id), analysis.elements(id)[0]).second)
      count++;
  }
  for (Id id : analysis.placement.order) {
    const Op op = analysis[id].op;
    if (op != Op::Param && op != Op::End && op != Op::Group && !is_inline(id))
      give(id, op == Op::Range ? 'r' : 'v');
  }
  return names;
}

}  // namespace uir
