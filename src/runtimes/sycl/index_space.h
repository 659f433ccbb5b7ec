#pragma once

#include <optional>

#include "runtimes/sycl/classes.h"
#include "values/operator.h"
#include "values/printers.h"

// The classes that say where a work-item is: id, range, item, h_item, nd_item, nd_range, group and sub_group.
// nd_item and sub_group hold nothing, so their answers come from the value's viewpoint.
namespace lanedb::sycl {

std::span<const std::string_view> index_classes();
Rendering render_index(const Value& value);

// These give nothing for what they do not know.
std::optional<Value> index_method(const Value& object, std::string_view name, Arguments arguments);
std::optional<Value> index_operator(Operator op, const Value& left, const Value& right);
// The id that an id or an item stands for as a subscript.
std::optional<Value> id_within(const Value& value);

}  // namespace lanedb::sycl
