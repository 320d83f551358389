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
  T* slots;
  const T* landed = nullptr;
};

// For each slot of the outgoing messages.
template <class T, int Components>
struct PackShared : SlotArguments<T> {
  WEFT_FUNCTION void operator()(Index slot) const {
    const T* item = this->values + this->items[slot];
    WEFT_UNROLL
    for (int c = 0; c < Components; ++c) {
      this->slots[slot * Components + c] = item[c * this->component_stride];
    }
  }
};

// For each slot of messages that have landed. Most items have two copies, whose sum needs no order.
// The others' items are negative, and their copies are kept in `slots` until all are there.
template <class T, int Components>
struct AddPairs : SlotArguments<T> {
  WEFT_FUNCTION void operator()(Index slot) const {
    const int item = this->items[slot];
    WEFT_UNROLL
    for (int c = 0; c < Components; ++c) {
      const T copy = this->landed[slot * Components + c];
      if (item < 0) {
        this->slots[slot * Components + c] = copy;
      } else {
        this->values[item + c * this->component_stride] += copy;
      }
    }
  }
};

// For each other item. Its copies are in the slots that copies[first_copy[shared]...] lists, where
// a negative number stands for this rank's own.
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
      T& own = values[items[shared] + c * component_stride];
      const auto copy = [&](int k) {
        return copies[k] < 0 ? own : slots[Index{copies[k]} * components + c];
      };
      T result = copy(first);
      for (int k = first + 1; k < last; ++k) result += copy(k);
      own = result;
    }
  }
};

}  // namespace weft::kernel
