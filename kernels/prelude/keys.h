// The keys and payloads of a radix sort. They move as bits, and only `digit_of` knows what a key means.

#if KEY_BYTES == 8
typedef u64 Key;
#else
typedef u32 Key;
#endif

#if PAYLOAD_BYTES == 8
typedef u64 Payload;
#else
typedef u32 Payload;
#endif

// A digit of an unsigned number that has the key's place in the order. The two floating zeros get the same.
DEVICE int digit_of(Key key, i64 shift) {
  const Key sign = (Key)1 << (8 * KEY_BYTES - 1);
  const Key ordered = KEY_IS_FLOATING && key >= sign ? 0 - key : KEY_IS_FLOATING || KEY_IS_SIGNED ? key ^ sign : key;
  return (int)(ordered >> (int)shift) & (DIGITS - 1);
}
