"""Prints the tables, or draws the chart, of results that keel-bench saved with --json."""

import argparse
import sys
from pathlib import Path

import results
import tables


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/compare", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    to_tables = commands.add_parser("tables", help="print Markdown tables")
    to_chart = commands.add_parser("chart", help="draw the ratios")
    to_chart.add_argument("picture", type=Path, help="the SVG or PNG file to write")
    for command in (to_tables, to_chart):
        command.add_argument("json", type=Path, nargs="+", help="later rows replace earlier ones")
    arguments = parser.parse_args()

    try:
        runs = results.load(arguments.json)
        if arguments.command == "tables":
            print(tables.markdown(runs))
        else:
            import chart  # The tables need no matplotlib.

            chart.draw(runs, arguments.picture)
    except ImportError as error:
        sys.exit(f"the chart needs matplotlib 3.7 or later: {error}")
    except (OSError, ValueError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
