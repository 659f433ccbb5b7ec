// Operations on registers alone.
#pragma once

#include "device/engine/code.h"

namespace lanedb::engine {

// result = a OPCODE b on 32 or 64 bits, giving what scalar_function would; null if it has no vector form.
Handler vector_handler(spirv::Opcode opcode, unsigned bits, unsigned result_bits);
// result = scalar(a, b, format), lane by lane.
const Op* apply_scalar(Machine& machine, const Op* op);

const Op* do_nothing(Machine& machine, const Op* op);
Handler copy_handler(std::uint64_t planes);  // result = a, for `number` planes
Handler select_handler();                    // result = c ? a : b, for `number` planes
Handler extend_handler(bool is_signed);      // result = a, from format.bits (up to 32) to 64 bits
Handler index_handler();                     // result = a + b * number, in 64 bits
Handler address_handler();                   // result = the address of byte `number` of the frame
// The field of format.bits at bit `number` of a dword.
Handler extract_handler();  // result = that field of a
Handler insert_handler();   // that field of result = a

}  // namespace lanedb::engine
