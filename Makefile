# Needs only Python, pip and make. uv is installed into .tools if it is not on the PATH.
PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/bin/uv)
BIN := .venv/bin

.PHONY: install demo notebook test test-slow test-ros matrices lint constraints docs thresholds libero robosuite

install: .venv/.installed

demo: install
	$(BIN)/caprig solve "put the banana in the bowl" --scene household

# Containers often have only root, which Jupyter refuses by default. Its token is still required.
notebook: .venv/.notebook
	$(BIN)/jupyter lab --ip 127.0.0.1 --allow-root $(JUPYTER_FLAGS) examples/new_skill.ipynb

test: .venv/.developing
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

# Downloads a small language model, and reads the real frames in ../shared/rgbd. Needs chromium, unshare and ip.
test-slow: .venv/.developing
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile -m "(model or rgbd or slow or ray or browser or notebook) and not matrix"

# Real rclpy and Fast DDS, on shared memory only. They re-execute every Python, so they get their own environment.
test-ros: .venv-ros/.installed
	.venv-ros/bin/pytest -m "ros and not matrix" tests/ros

# Every task, arm, cell and cause of a stop, where the tests take a sample. Run it before a release.
matrices: .venv/.developing .venv-ros/.installed
	$(BIN)/pytest -n auto --maxprocesses 4 benchmarks/matrices -m "not ros"
	$(BIN)/pytest -n auto --maxprocesses 4 -m "matrix and not ros"
	.venv-ros/bin/pytest -m "matrix and ros" tests/ros
	.venv-ros/bin/pytest -m ros benchmarks/matrices/test_every_cell.py

lint: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=.typing $(BIN)/lint-imports

docs: install
	$(BIN)/python -m caprig.skills.api.generate
	sed '/^```python/q' docs/api.md > docs/api.new
	$(BIN)/python -c 'from caprig.cap.program.reference import api_reference as r; print(r() + "```")' >> docs/api.new
	mv docs/api.new docs/api.md

# Regenerates the monitors' default thresholds. The benchmarks use none of these seeds.
thresholds: install
	for task in block_on_block five_steps; do \
		$(BIN)/caprig run examples/policies/$$task.py --scene examples/scenes/$$task.yaml --monitors record \
			--first-seed 1000000 --seeds 300 --out runs/calibration/$$task || exit; \
	done
	$(BIN)/caprig thresholds runs/calibration/* --out runs/thresholds.yaml
	mv runs/thresholds.yaml monitors/temporal/thresholds.yaml

# The simulators that the tests use. Each needs an older MuJoCo than caprig does, and libosmesa6.
libero robosuite: | $(UV)
	$(UV) venv --quiet --allow-existing .tools/$@
	$(UV) pip install --quiet --python .tools/$@ --requirements tests/foreign/$@.txt

constraints: | $(UV)
	$(UV) pip compile pyproject.toml --extra dev --extra notebook --universal --no-header --no-annotate --quiet -o constraints.txt

.venv/.installed: pyproject.toml constraints.txt | $(UV)
	$(UV) venv --quiet --allow-existing .venv
	$(UV) pip install --python .venv --constraints constraints.txt --editable ".[pybullet]"
	touch $@

.venv/.developing: .venv/.installed
	$(UV) pip install --python .venv --constraints constraints.txt --editable ".[dev]"
	touch $@

.venv/.notebook: .venv/.installed
	$(UV) pip install --python .venv --constraints constraints.txt --editable ".[notebook]"
	touch $@

.venv-ros/.installed: pyproject.toml constraints.txt tests/ros/requirements.txt | $(UV)
	$(UV) venv --quiet --allow-existing .venv-ros
	$(UV) pip install --quiet --python .venv-ros --constraints constraints.txt --editable ".[dev]" \
		--requirements tests/ros/requirements.txt
	bash tests/ros/build_interfaces.sh .venv-ros
	touch $@

.tools/bin/uv:
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --target .tools uv
