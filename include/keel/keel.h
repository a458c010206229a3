// Keel's C API: loads programs that C++ has saved, and calls them.
//
// A function that can fail gives a status, and writes its results only if that is KEEL_OK. What a function makes, the
// caller frees, in any order; freeing null does nothing. All but a configuration may be shared between threads.
#ifndef KEEL_KEEL_H
#define KEEL_KEEL_H

// NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// One for each of the errors in keel/error.hpp, and one for a call that was stopped.
typedef enum keel_status {
  KEEL_OK = 0,
  KEEL_USAGE_ERROR = 1,
  KEEL_SHAPE_ERROR = 2,
  KEEL_INDEX_ERROR = 3,
  KEEL_ARITHMETIC_ERROR = 4,
  KEEL_REQUIREMENT_ERROR = 5,
  KEEL_FORMAT_ERROR = 6,
  KEEL_OUT_OF_MEMORY = 7,
  KEEL_DEVICE_ERROR = 8,
  KEEL_INTERNAL_ERROR = 9,
  KEEL_STOPPED = 10,
} keel_status;

/// The text of the calling thread's latest error, until its next.
const char* keel_last_error(void);

/// Frees the text that a function has made.
void keel_text_free(char* text);

// Configuration.

typedef struct keel_config keel_config;

keel_status keel_config_new(keel_config** config);
void keel_config_free(keel_config* config);

/// Sets a field of `keel::Config` by its name, to a value written as for its variable: ("device", "cuda:1"),
/// ("profile", "1"), ("sizes", "group_size=128"). A list or a map gains the new items.
keel_status keel_config_set(keel_config* config, const char* name, const char* value);

/// `stream` is a `cudaStream_t`, for the context to do all its work on. Calls then return without waiting until they
/// have finished with the caller's CUDA memory, and the caller orders other work by that stream.
keel_status keel_config_set_cuda_stream(keel_config* config, void* stream);

// Contexts.

typedef struct keel_context keel_context;

typedef enum keel_report_format {
  KEEL_REPORT_TABLE = 0,
  KEEL_REPORT_JSON = 1,
  KEEL_REPORT_TIMELINE = 2,
} keel_report_format;

/// `config` may be null, for the defaults.
keel_status keel_context_new(const keel_config* config, keel_context** context);
void keel_context_free(keel_context* context);

/// Such as `cuda:0`. It lives as long as the context.
keel_status keel_context_device(const keel_context* context, const char** id);

/// Waits for the device, and reports the first of the calling thread's errors that no read has.
keel_status keel_context_sync(const keel_context* context);

keel_status keel_context_report(const keel_context* context, keel_report_format format, char** text);
keel_status keel_context_pause_profiling(const keel_context* context);
keel_status keel_context_resume_profiling(const keel_context* context);
keel_status keel_context_clear_profile(const keel_context* context);
keel_status keel_context_clear_caches(const keel_context* context);

/// The `cudaStream_t` that a context on CUDA works on. From then on it is as if the caller had given that stream.
keel_status keel_context_cuda_stream(const keel_context* context, void** stream);

// Arrays. They are row-major, and their elements are numbers. A scalar is an array of rank 0.

typedef struct keel_array keel_array;
struct DLManagedTensor;
struct DLManagedTensorVersioned;

typedef enum keel_type {
  KEEL_BOOL = 0,  // One byte, 0 or 1.
  KEEL_I8 = 1,
  KEEL_I16 = 2,
  KEEL_I32 = 3,
  KEEL_I64 = 4,
  KEEL_U8 = 5,
  KEEL_U16 = 6,
  KEEL_U32 = 7,
  KEEL_U64 = 8,
  KEEL_F16 = 9,
  KEEL_BF16 = 10,
  KEEL_F32 = 11,
  KEEL_F64 = 12,
} keel_type;

enum { KEEL_MAX_RANK = 8 };

typedef struct keel_array_info {
  keel_type type;
  int32_t rank;
  int64_t shape[KEEL_MAX_RANK];
  int64_t bytes;
  int32_t cuda_device;  // The GPU that holds it, as CUDA counts them, or -1.
} keel_array_info;

/// Copies elements from the host. `shape` has `rank` extents.
keel_status keel_array_new(keel_type type, int32_t rank, const int64_t* shape, const void* data, keel_array** array);

/// An array over a tensor's elements, on the host or on the context's GPU, with no copy. Keel calls the tensor's
/// deleter when it has finished with them, even if this fails. On CUDA they must be ready for work on the default
/// stream or, if the caller has given or asked for the context's stream, on that.
keel_status keel_array_from_dlpack(const keel_context* context, struct DLManagedTensor* tensor, keel_array** array);
keel_status keel_array_from_dlpack_versioned(const keel_context* context, struct DLManagedTensorVersioned* tensor,
                                             keel_array** array);

void keel_array_free(keel_array* array);
keel_status keel_array_describe(const keel_array* array, keel_array_info* info);

/// Waits for the array, and copies it to the host, where `bytes` must be its size.
keel_status keel_array_read(const keel_array* array, void* data, int64_t bytes);

/// Flags for an export. With none it is a copy only if anything but the array holds the elements.
enum {
  KEEL_EXPORT_COPY = 1,
  KEEL_EXPORT_NO_COPY = 2,  // A copy that is needed is a KEEL_USAGE_ERROR.
  KEEL_EXPORT_ON_HOST = 4,  // Even if the array is on a GPU.
};

/// A tensor of the array's elements, which may be written to. Unless it is a copy, the array shows what is written. On
/// CUDA they are ready for work on the `cudaStream_t` that `stream` points to or, if it is null, for any.
keel_status keel_array_to_dlpack(const keel_array* array, void* const* stream, struct DLManagedTensor** tensor);

/// The same in the form of DLPack 1, whose own flags say whether it is a copy and whether it is read-only.
keel_status keel_array_to_dlpack_versioned(const keel_array* array, void* const* stream, uint32_t flags,
                                           struct DLManagedTensorVersioned** tensor);

// Programs. A parameter or result with compound elements counts as one for each of their numbers.

typedef struct keel_program keel_program;

typedef struct keel_value_info {
  keel_type type;
  int32_t rank;
  int32_t is_array;  // 0 for what is a host value in C++.
} keel_value_info;

typedef struct keel_signature {
  size_t parameter_count;
  const keel_value_info* parameters;
  size_t result_count;
  const keel_value_info* results;
  const char* text;  // Such as `(i32, [][]f32) -> ([][]f32)`.
} keel_signature;

/// Reads what `keel::Function::save` wrote.
keel_status keel_program_load(const keel_context* context, const char* path, keel_program** program);
void keel_program_free(keel_program* program);

/// What it points to lives as long as the program.
keel_status keel_program_signature(const keel_program* program, keel_signature* signature);

keel_status keel_program_explain(const keel_program* program, char** text);

/// Queues the program, and makes an array for each result. An error that the device meets later is reported by each
/// read of a result, or else by `keel_context_sync`.
keel_status keel_program_call(const keel_program* program, const keel_array* const* arguments, size_t argument_count,
                              keel_array** results, size_t result_count);

// Stopping a call.

typedef struct keel_stop keel_stop;

keel_status keel_stop_new(keel_stop** stop);
void keel_stop_free(keel_stop* stop);

/// Stops the calls that have been or will be given `stop`. Any thread or signal handler may call it.
void keel_stop_request(keel_stop* stop);

/// 1 if the program has a loop or a nested fold, and so may run for long on small arrays. Otherwise 0.
keel_status keel_program_has_loops(const keel_program* program, int32_t* has_loops);

/// As `keel_program_call`, but after a request it gives KEEL_STOPPED within a few rounds of a loop, and the context
/// goes on. A kernel that has started runs to its end. `stop` may be null.
keel_status keel_program_call_stoppable(const keel_program* program, const keel_array* const* arguments,
                                        size_t argument_count, keel_array** results, size_t result_count,
                                        const keel_stop* stop);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming)

#endif
