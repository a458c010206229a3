// Reporting a failure from a kernel. A thread that fails records it and carries on, so it still reaches every barrier.
//
// A record is 32 words: the number of the launch that failed, the site, and the values to show. A record_key holds the
// launch's number in its upper half, then 24 bits for the kernel's first site, and 8 for the record.

DEVICE GLOBAL u64* record_of(GLOBAL u64* records, u64 record_key) { return records + 32 * (record_key & 0xff); }

// Where to write the values to show, for the first thread of the run to fail, and null for all others.
DEVICE GLOBAL u64* claim_failure(GLOBAL u64* records, u64 record_key, int site) {
  GLOBAL u64* const record = record_of(records, record_key);
  if (COMPARE_AND_SWAP(u32, GLOBAL, (GLOBAL u32*)record, 0u, (u32)(record_key >> 32)) != 0) return 0;
  record[1] = ((u32)record_key >> 8) + site;
  return record + 2;
}

// The same for all threads of a launch, because its own failures do not count.
DEVICE bool has_failed_earlier(GLOBAL u64* records, u64 record_key) {
  const u32 failed = *(GLOBAL u32*)record_of(records, record_key);
  return failed != 0 && failed != (u32)(record_key >> 32);
}
