// A tile program: each team runs the generated `run_row` for one row.

KERNEL run_tiles(PARAMETERS, i64 rows, GLOBAL u8* scratch) {
  SHARED_VARIABLE Chip chip;
  BIND_ARGUMENTS();
  const i64 row = (i64)group_id() * TEAMS + team_id();
  if (TEAMS == 1 || row < rows) run_row(args, row, rows, scratch, &chip);
}
