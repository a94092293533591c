"""JAX loops with one planted cause each. Usage: jax_causes.py CAUSE planted|twin|whole"""

import itertools
import time
from typing import Any

import jax  # type: ignore[import-not-found, unused-ignore]
import jax.numpy as jnp  # type: ignore[import-not-found, unused-ignore]
from planted_cause import Loop, main

# A pass over these floats takes about 270 µs on an H100, which is several dispatches' time.
FLOATS = 96 << 20


def slow_loader() -> Loop:
    weights = [jnp.eye(4096, dtype=jnp.bfloat16)] * 4
    batch = jnp.ones((8192, 4096), jnp.bfloat16)

    def loss_of(layers: Any, hidden: Any) -> Any:
        for layer in layers:
            hidden = jnp.tanh(hidden @ layer)
        return hidden.mean()

    def update(layers: Any, inputs: Any) -> Any:
        gradients = jax.grad(loss_of)(layers, inputs)
        return jax.tree.map(lambda layer, gradient: layer - 1e-6 * gradient, layers, gradients)

    step = jax.jit(update)

    def loop(planted: bool) -> None:
        layers = weights
        for _ in range(20):
            if planted:
                time.sleep(0.03)
            layers = step(layers, batch)
        jax.block_until_ready(layers)

    return loop


def item_in_loop() -> Loop:
    start = jnp.ones(FLOATS)
    step = jax.jit(lambda values: (-values, values[0]))

    def loop(planted: bool) -> None:
        values = start
        for _ in range(300):
            values, first = step(values)
            if planted:
                first.item()
        values.block_until_ready()

    return loop


def recompilation() -> Loop:
    start = jnp.ones(FLOATS)
    constants = itertools.count(1)
    shift = jax.jit(lambda values, constant: values + constant, static_argnums=1)

    def loop(planted: bool) -> None:
        values = start
        for _ in range(8):
            constant = next(constants) if planted else -1
            for _ in range(20):
                values = shift(values, constant)
        values.block_until_ready()

    return loop


def launch_bound() -> Loop:
    """The twin does all the rows in one launch."""
    rows = jnp.ones((2000, 256))
    single_rows = list(rows)
    step = jax.jit(jnp.tanh)

    def loop(planted: bool) -> None:
        for each in single_rows if planted else [rows]:
            result = step(each)
        result.block_until_ready()

    return loop


def full_queue() -> Loop:
    start = jnp.ones(FLOATS // 3)
    window = 1 << 22

    def work(values: Any, planted: bool) -> Any:
        if planted:
            # XLA gives each window to one thread. The dilation keeps it from being made a reduction.
            values = values / jax.lax.reduce_window(
                values[: 2 * window - 1], 0.0, jax.lax.add, (window,), (1,), "VALID", None, (2,)
            )
        return jax.lax.fori_loop(0, 1500, lambda _, each: jnp.sin(each), values)

    step = jax.jit(work, static_argnums=1)

    def loop(planted: bool) -> None:
        step(start, planted).block_until_ready()

    return loop


CAUSES = (slow_loader, item_in_loop, recompilation, launch_bound, full_queue)
main({cause.__name__: cause for cause in CAUSES}, f"JAX {jax.__version__}")
