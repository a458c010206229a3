// An object for each thread that, unlike a `thread_local`, is still there while static objects are destroyed.
#pragma once

#include <pthread.h>

namespace keel::detail {

/// The calling thread's one `T`. It goes when the thread ends, but not at `exit`.
template <class T>
T& per_thread() {
  static const pthread_key_t key = [] {
    pthread_key_t made = 0;
    pthread_key_create(&made, [](void* own) { delete static_cast<T*>(own); });
    return made;
  }();
  auto* own = static_cast<T*>(pthread_getspecific(key));
  if (own == nullptr) pthread_setspecific(key, own = new T);
  return *own;
}

}  // namespace keel::detail
