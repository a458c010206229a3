// Map with a group for each element. Its threads share the element's nested folds, and the first of them stores.

KERNEL map_groups(PARAMETERS) {
  SHARED_VARIABLE u64 words[THREADS];
  BIND_ARGUMENTS();
  Inputs in;
  fetch_produce(args, group_id(), 1, &in);
  produce(args, group_id(), 1, &in, thread_id() == 0, words);
  REJOIN();
}
