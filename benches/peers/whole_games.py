"""The peers of expand, replay and summarize: whole_games.py JOB ARGUMENT OUTPUT."""

import csv
import sys

QUERIES = {
    # A board is a bit mask, and UNION drops those that were seen.
    "expand": """
        WITH RECURSIVE below(ply, mask) AS (
            SELECT 0, (1::BIGINT << {0}) - 1
            UNION
            SELECT ply + 1, xor(mask, 3::BIGINT << start)
            FROM below, range({0} - 1) AS starts(start) WHERE mask >> start & 3 = 3)
        SELECT repeat('+', {0}) AS board, ply,
            translate(reverse(lpad(bin(mask), {0}, '0')), '10', '+-') AS position
        FROM below""",
    "statistics": """
        SELECT length, outcome, count(*), avg(move_count), stddev_samp(move_count),
            min(move_count), median(move_count), max(move_count)
        FROM '{0}' GROUP BY ALL ORDER BY ALL""",
    # It only counts the rows, and decides no game.
    "boards": "SELECT board, count(*) FROM read_csv('{0}') GROUP BY ALL ORDER BY ALL",
}


def expand_with_sets(cells: int, output: str) -> None:
    board = "+" * cells
    layer, ply = {board}, 0
    with open(output, "w") as file:
        file.write("board,ply,position\n")
        while layer:
            file.writelines(f"{board},{ply},{position}\n" for position in layer)
            layer = {
                position[:start] + "--" + position[start + 2 :]
                for position in layer
                for start in range(cells - 1)
                if position.startswith("++", start)
            }
            ply += 1


def replay_with_game(games: str, output: str) -> None:
    import flipgame

    game = flipgame.Game()
    with open(games) as source, open(output, "w") as file:
        for row in csv.DictReader(source):
            board, mistake = row["board"], ""
            could_win = game.can_win(board)
            for ply, start in enumerate(row["game"].split(), 1):
                board = game.play(board, (int(start), 2))
                can_win = game.can_win(board)
                if could_win and can_win and not mistake:
                    mistake = str(ply)
                could_win = can_win
            file.write(f"{mistake},{board}\n")


def main(job: str, argument: str, output: str) -> None:
    if job == "sets":
        expand_with_sets(int(argument), output)
    elif job == "replay":
        replay_with_game(argument, output)
    else:
        import duckdb

        duckdb.sql("SET threads = 2")
        duckdb.sql(f"COPY ({QUERIES[job].format(argument)}) TO '{output}' (FORMAT csv)")


if __name__ == "__main__":
    main(*sys.argv[1:])
