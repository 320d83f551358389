// Copies shared items into messages, and combines the copies that come back.
#pragma once

#include "kernel/language.hpp"

namespace weft::kernel {

// A slot's components lie together.
template <class T>
struct SlotArguments {
  T* values;
  Index component_stride;
  const int* items;
  T* outgoing;
  const T* incoming = nullptr;
};

// For each slot of the outgoing messages.
template <class T, int Components>
struct PackShared : SlotArguments<T> {
  WEFT_FUNCTION void operator()(Index slot) const {
    const T* item = this->values + this->items[slot];
    WEFT_UNROLL
    for (int c = 0; c < Components; ++c) {
      this->outgoing[slot * Components + c] = item[c * this->component_stride];
    }
  }
};

// For each slot. Most items have two copies, whose sum needs no order; the others' are negative.
template <class T, int Components>
struct AddPairs : SlotArguments<T> {
  WEFT_FUNCTION void operator()(Index slot) const {
    const int item = this->items[slot];
    if (item < 0) return;
    WEFT_UNROLL
    for (int c = 0; c < Components; ++c) {
      this->values[item + c * this->component_stride] =
          this->outgoing[slot * Components + c] + this->incoming[slot * Components + c];
    }
  }
};

// For each other item. Its copies are in the slots that copies[first_copy[shared]...] lists.
template <class T>
struct CombineShared {
  T* values;
  Index component_stride;
  int components;
  const int* items;
  const int* first_copy;
  const int* copies;
  const T* slots;

  WEFT_FUNCTION void operator()(Index shared) const {
    const int first = first_copy[shared];
    const int last = first_copy[shared + 1];
    for (int c = 0; c < components; ++c) {
      T result = slots[Index{copies[first]} * components + c];
      for (int k = first + 1; k < last; ++k) result += slots[Index{copies[k]} * components + c];
      values[items[shared] + c * component_stride] = result;
    }
  }
};

}  // namespace weft::kernel
