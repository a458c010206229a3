// Hands one result of a fold to the consumer.

DEVICE void consume_one(const Args* args, Index i, bool any, Value total) {
  Value values[RUN] = {total};
  ConsumeInputs in;
  fetch_consume(args, i, 1, &in);
  consume(args, i, 1, &in, any, values);
}
