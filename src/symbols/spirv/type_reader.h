#pragma once

#include <unordered_map>

#include "symbols/spirv/catalog.h"
#include "symbols/type.h"

namespace lanedb::spirv {

// Lowers debug types on demand. It must outlive them, since their contents are read later.
class TypeReader {
 public:
  explicit TypeReader(const Catalog& catalog) : catalog_(catalog) {}

  // Void for no record; opaque for one that is damaged or unknown.
  const lanedb::Type& read(const Record& record);
  const lanedb::Type& read_function(const Record& record);
  void set_c(bool is_c) { is_c_ = is_c; }

 private:
  const lanedb::Type& lower(const Record& record);
  const lanedb::Type& lower_pointer(const Record& record);
  const lanedb::Type& lower_array(const Record& record);
  const lanedb::Type& lower_function(const Record& record);
  const lanedb::Type& lower_enum(const Record& record);
  const lanedb::Type& lower_composite(const Record& record);
  TypeSpec named(const Record& record, TypeKind kind) const;

  TypeContents contents_of(const Record& composite);
  Member lower_member(const Record& member, Access usual);
  void add_template_arguments(const Record& list, std::size_t first,
                              std::vector<TemplateArgument>& arguments);

  const Catalog& catalog_;
  std::unordered_map<Id, const lanedb::Type*> types_;  // null while it is being read
  int depth_ = 0;
  bool is_c_ = false;
};

}  // namespace lanedb::spirv
