"""Success rates of correct programs by the truth, with and without a catalogue, and the verdicts on them."""

import argparse

from common import episodes, example, header, row

from caprig.cap.rehearsal.rates import Rate

TASKS = ("block_on_block", "all_into_bowl", "tower", "covered")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    seeds, successes, failures = range(parser.parse_args().seeds), [], []
    header("Task", "With a catalogue", "Without")
    for task in TASKS:
        cells = []
        for use_catalogue in (True, False):
            played = list(episodes(*example(task, use_catalogue=use_catalogue), seeds))
            cells.append(f"{sum(episode.success for episode in played)} of {len(played)}")
            successes += [episode for episode in played if episode.success]
            failures += [(task, use_catalogue, episode) for episode in played if episode.failure]
        row(task, *cells)
    print(f"\nVerdict pass on true successes: {Rate.of(episode.verdict == 'pass' for episode in successes)}")
    for task, use_catalogue, episode in failures:
        print(f"{task}, {use_catalogue=}, {episode.seed=}, {episode.success=}: {episode.failure.message}")


if __name__ == "__main__":
    main()
