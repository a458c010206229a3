// The C API, from C99.
#include <keel/keel.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                               \
  do {                                                                                                 \
    if (!(condition)) {                                                                                \
      fprintf(stderr, "host.c:%d: %s\nthe last error: %s\n", __LINE__, #condition, keel_last_error()); \
      exit(EXIT_FAILURE);                                                                              \
    }                                                                                                  \
  } while (0)
#define OK(call) CHECK((call) == KEEL_OK)
#define FAILS(call, status, text) CHECK((call) == (status) && strstr(keel_last_error(), text) != NULL)

static keel_array* make(keel_type type, int32_t rank, const int64_t* shape, const void* data) {
  keel_array* array = NULL;
  OK(keel_array_new(type, rank, shape, data, &array));
  return array;
}

static void free_all(keel_array** arrays, size_t count) {
  for (size_t k = 0; k < count; ++k) keel_array_free(arrays[k]);
}

static keel_status call(const keel_program* program, keel_array** arguments, size_t count, keel_array** result) {
  return keel_program_call(program, (const keel_array* const*)arguments, count, result, 1);
}

static void check_hotspot(FILE* file) {
  int32_t head[3];
  CHECK(fread(head, sizeof head, 1, file) == 1);
  const int64_t shape[2] = {head[1], head[2]};
  const size_t count = (size_t)(shape[0] * shape[1]);
  float* const grids = malloc(4 * count * sizeof(float));
  CHECK(fread(grids, sizeof(float), 3 * count, file) == 3 * count);
  const float* const expected = grids + 2 * count;
  float* const got = grids + 3 * count;

  keel_context* context = NULL;
  keel_program* hotspot = NULL;
  OK(keel_context_new(NULL, &context));
  OK(keel_program_load(context, "hotspot.keel", &hotspot));
  keel_array* arrays[4] = {make(KEEL_I32, 0, NULL, head), make(KEEL_F32, 2, shape, grids),
                           make(KEEL_F32, 2, shape, grids + count)};
  OK(call(hotspot, arrays, 3, arrays + 3));
  keel_context_free(context);  // The result outlives both.
  keel_program_free(hotspot);
  OK(keel_array_read(arrays[3], got, (int64_t)(count * sizeof(float))));
  for (size_t i = 0; i < count; ++i) CHECK(got[i] >= expected[i] * (1 - 2e-5) && got[i] <= expected[i] * (1 + 2e-5));
  free_all(arrays, 4);
  free(grids);
}

static keel_context* open_profiling(void) {
  keel_config* config = NULL;
  keel_context* context = NULL;
  OK(keel_config_new(&config));
  FAILS(keel_config_set(config, "colour", "1"), KEEL_USAGE_ERROR, "no setting named 'colour'");
  FAILS(keel_config_set(config, "sizes", "group_size=64,x"), KEEL_USAGE_ERROR, "name=value");
  OK(keel_config_set(config, "device", "abacus"));
  FAILS(keel_context_new(config, &context), KEEL_DEVICE_ERROR, "abacus");
  CHECK(context == NULL);
  OK(keel_config_set(config, "device", ""));
  OK(keel_config_set(config, "profile", "1"));
  OK(keel_context_new(config, &context));
  keel_config_free(config);
  return context;
}

static void check_calls(const keel_context* context, const keel_program* gather) {
  const int64_t two = 2;
  const int32_t values[2] = {10, 20};
  const int64_t inside[2] = {1, 0};
  const int64_t outside[2] = {1, 2};
  keel_array* arrays[4] = {make(KEEL_I32, 1, &two, values), make(KEEL_I64, 1, &two, outside), NULL, NULL};
  int32_t got[2] = {0, 0};

  // A device may meet the error at once or later.
  keel_status status = call(gather, arrays, 2, arrays + 2);
  if (status == KEEL_OK) status = keel_array_read(arrays[2], got, sizeof got);
  FAILS(status, KEEL_INDEX_ERROR, "prepare.cpp:");
  free_all(arrays + 1, 2);

  arrays[1] = arrays[0];
  FAILS(call(gather, arrays, 2, arrays + 2), KEEL_USAGE_ERROR, "argument 2 must be i64 of rank 1, and is i32");
  FAILS(call(gather, arrays, 1, arrays + 2), KEEL_USAGE_ERROR, "takes 2 arguments, and got 1");
  arrays[1] = NULL;
  FAILS(call(gather, arrays, 2, arrays + 2), KEEL_USAGE_ERROR, "null");
  arrays[1] = make(KEEL_I64, 1, &two, inside);
  FAILS(keel_program_call(gather, (const keel_array* const*)arrays, 2, arrays + 2, 2), KEEL_USAGE_ERROR,
        "gives 1 results");
  OK(call(gather, arrays, 2, arrays + 2));
  OK(keel_context_sync(context));

  struct DLManagedTensor* tensor = NULL;
  keel_array_info info;
  OK(keel_array_to_dlpack(arrays[2], NULL, &tensor));
  OK(keel_array_from_dlpack(context, tensor, arrays + 3));
  OK(keel_array_describe(arrays[3], &info));
  CHECK(info.type == KEEL_I32 && info.rank == 1 && info.shape[0] == 2 && info.bytes == sizeof got);
  FAILS(keel_array_read(arrays[3], got, 4), KEEL_USAGE_ERROR, "has 8 bytes");
  OK(keel_array_read(arrays[3], got, sizeof got));
  CHECK(got[0] == 20 && got[1] == 10);
  free_all(arrays, 4);
}

static void check_versioned_tensors(const keel_context* context) {
  const int64_t two = 2;
  const int32_t values[2] = {10, 20};
  int32_t got[2] = {0, 0};
  keel_array* arrays[2] = {make(KEEL_I32, 1, &two, values), NULL};
  struct DLManagedTensorVersioned* tensor = NULL;
  FAILS(keel_array_to_dlpack_versioned(arrays[0], NULL, KEEL_EXPORT_COPY | KEEL_EXPORT_NO_COPY, &tensor),
        KEEL_USAGE_ERROR, "flags 3");
  OK(keel_array_to_dlpack_versioned(arrays[0], NULL, KEEL_EXPORT_NO_COPY | KEEL_EXPORT_ON_HOST, &tensor));
  OK(keel_array_from_dlpack_versioned(context, tensor, arrays + 1));
  OK(keel_array_read(arrays[1], got, sizeof got));
  CHECK(got[0] == 10 && got[1] == 20);
  free_all(arrays, 2);
}

static void check_stopping(const keel_context* context, const keel_program* gather) {
  const int64_t one = 1;
  const int64_t zero = 0;
  const int64_t endless = INT64_MAX;
  keel_array* arrays[3] = {make(KEEL_I64, 1, &one, &zero), make(KEEL_I64, 0, NULL, &endless), NULL};
  keel_program* loop = NULL;
  keel_stop* stop = NULL;
  int32_t has_loops = 0;
  OK(keel_program_load(context, "for_loop.keel", &loop));
  CHECK(keel_program_has_loops(loop, &has_loops) == KEEL_OK && has_loops == 1);
  CHECK(keel_program_has_loops(gather, &has_loops) == KEEL_OK && has_loops == 0);
  OK(keel_stop_new(&stop));
  keel_stop_request(stop);
  FAILS(keel_program_call_stoppable(loop, (const keel_array* const*)arrays, 2, arrays + 2, 1, stop), KEEL_STOPPED,
        "stopped");
  keel_stop_free(stop);
  keel_program_free(loop);
  free_all(arrays, 2);
}

static void check_interface(void) {
  keel_context* const context = open_profiling();
  keel_program* gather = NULL;
  FAILS(keel_program_load(context, "small.case", &gather), KEEL_FORMAT_ERROR, "not a saved Keel program");
  FAILS(keel_program_load(NULL, "gather.keel", &gather), KEEL_USAGE_ERROR, "`context` is null");
  OK(keel_program_load(context, "gather.keel", &gather));
  keel_signature signature;
  OK(keel_program_signature(gather, &signature));
  CHECK(strcmp(signature.text, "([]i32, []i64) -> ([]i32)") == 0);
  CHECK(signature.parameter_count == 2 && signature.parameters[1].type == KEEL_I64 && signature.results[0].is_array);
  check_calls(context, gather);

  keel_array* array = NULL;
  const int64_t negative = -1;
  FAILS(keel_array_new(KEEL_F32, 1, &negative, &negative, &array), KEEL_SHAPE_ERROR, "[-1]");
  FAILS(keel_array_new(KEEL_F32, 9, &negative, &negative, &array), KEEL_USAGE_ERROR, "rank 9");
  FAILS(keel_array_new(KEEL_F32, 0, NULL, NULL, &array), KEEL_USAGE_ERROR, "null");

  char* text = NULL;
  OK(keel_context_report(context, KEEL_REPORT_JSON, &text));
  CHECK(strstr(text, "\"runs\": 2") != NULL);
  keel_text_free(text);
  OK(keel_program_explain(gather, &text));
  CHECK(strstr(text, "kernel 1: map") != NULL);
  keel_text_free(text);
  check_versioned_tensors(context);
  check_stopping(context, gather);
  keel_program_free(gather);
  keel_context_free(context);
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  if (strcmp(argv[1], "interface") == 0) {
    check_interface();
    return EXIT_SUCCESS;
  }
  FILE* const file = fopen(strcmp(argv[1], "small") == 0 ? "small.case" : "published.case", "rb");
  if (file == NULL) return 77;
  check_hotspot(file);
  return fclose(file);
}
