// Reads JSON that comes from outside. Json::parse() searches an object for each key that it adds, and with a
// callback it also searches a list for each object that it adds, so its time grows with the square of the
// text.
#pragma once

#include <iterator>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/json.h"

namespace uir {

// Builds a value from the events of the library's parser, which stops when one gives false.
class JsonBuilder {
 public:
  explicit JsonBuilder(size_t deepest) : deepest_(deepest) {}

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(Json::number_integer_t value) { return add(value); }
  bool number_unsigned(Json::number_unsigned_t value) { return add(value); }
  bool number_float(Json::number_float_t value, const std::string& /*text*/) { return add(value); }
  bool string(std::string& value) { return add(std::move(value)); }
  bool binary(Json::binary_t& value) { return add(std::move(value)); }

  bool start_array(size_t /*count*/) { return start(); }
  bool end_array() { return finish(std::move(open_.back().elements)); }

  bool start_object(size_t /*count*/) { return start(); }
  bool key(std::string& name) {
    Open& object = open_.back();
    const auto [entry, is_new] = object.positions.try_emplace(name, object.members.size());
    if (is_new) object.members.emplace_back(std::move(name), nullptr);
    object.current = entry->second;
    return true;
  }
  bool end_object() {
    auto& members = open_.back().members;
    return finish(Json::object_t(std::move_iterator(members.begin()), std::move_iterator(members.end())));
  }

  template <class Exception>
  bool parse_error(size_t /*position*/, const std::string& /*token*/, const Exception& error) {
    throw error;
  }

  Json take() { return std::move(open_[0].elements[0]); }

 private:
  // A list or an object that has not ended yet.
  struct Open {
    Json::array_t elements;
    std::vector<std::pair<std::string, Json>> members;
    std::map<std::string, size_t> positions;  // in `members`
    size_t current = 0;                       // the member whose value comes next
  };

  bool start() {
    if (open_.size() > deepest_) return false;
    open_.emplace_back();
    return true;
  }

  bool finish(Json value) {
    open_.pop_back();
    return add(std::move(value));
  }

  bool add(Json value) {
    Open& parent = open_.back();
    (parent.members.empty() ? parent.elements.emplace_back() : parent.members[parent.current].second) =
        std::move(value);
    return true;
  }

  size_t deepest_;
  std::vector<Open> open_ = std::vector<Open>(1);  // the first is a list to hold the whole value
};

// Nothing if lists and objects are nested more than `deepest` deep, which matters because copying a Json
// recurses. Throws Json::exception if the text is malformed. A repeated key keeps its last value.
inline std::optional<Json> read_json(std::string_view text, size_t deepest) {
  JsonBuilder builder(deepest);
  if (!Json::sax_parse(text, &builder)) return std::nullopt;
  return std::optional<Json>(std::in_place, builder.take());
}

struct NotWhole : Json::exception {
  NotWhole() : Json::exception(0, "a number has to be whole") {}
};

// For a value that is read into integers, at any depth. The library would cast a float, which drops its
// fraction, and is undefined if it is too large.
inline const Json& whole_numbers(const Json& json) {
  if (json.is_number_float()) throw NotWhole();
  if (json.is_structured()) {
    for (const Json& item : json) whole_numbers(item);
  }
  return json;
}

}  // namespace uir
