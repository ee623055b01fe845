"""A run's progress: a bar on a terminal, and otherwise a line now and then."""

import time

from tqdm import tqdm

EVERY_S = 30.0


class ProgressLog:
    """Silent unless `leads`."""

    def __init__(self, first_step: int, steps: int, leads: bool) -> None:
        self._bar = tqdm(
            initial=first_step, total=steps, unit="step", disable=None if leads else True, mininterval=1
        )
        self._first_step, self._steps, self._in_lines = first_step, steps, leads and self._bar.disable
        self._start_s = self._due_s = time.monotonic()

    def step(self, step: int, loss: float) -> None:
        self._bar.set_postfix(loss=f"{loss:.3f}", refresh=False)
        self._bar.update()
        if self._in_lines and (now_s := time.monotonic()) >= self._due_s:
            left_s = (now_s - self._start_s) * (self._steps - step) / (step - self._first_step)
            self.say(f"step {step} of {self._steps}: loss {loss:.3f}, {tqdm.format_interval(left_s)} left")
            self._due_s = now_s + EVERY_S

    def say(self, line: str) -> None:
        with tqdm.external_write_mode():
            print(line, flush=True)

    def close(self) -> None:
        self._bar.close()
