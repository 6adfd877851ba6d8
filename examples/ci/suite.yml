# For a repository with tasks in tasks/. Copy this file to .github/workflows/.
# A pull request fails only if a task drops significantly against tasks/baseline.json. To make or renew that
# file, run `caprig suite tasks --seeds 100` and copy runs/suite/suite.json, or take it from this job's artifact.
name: Robot programs

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  suite:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      - name: Install caprig
        # requirements.txt pins caprig, as in: caprig @ git+https://YOUR-SERVER/caprig.git@COMMIT
        run: pip install --requirement requirements.txt
      - name: Run the suite
        run: caprig suite tasks --seeds 100 --baseline tasks/baseline.json --out report
      - name: Keep the page, the JSON and the JUnit XML
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v5
        with:
          name: suite-report
          path: report
