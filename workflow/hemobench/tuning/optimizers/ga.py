"""The detection paper's genetic algorithm (Wu et al. 2021, section 4.1), run by PyGAD.

The operators are passed as callbacks because the paper's rates are read as DEAP defines them,
which PyGAD's own operators don't. A gene is an integer whose bits spell one coordinate.
"""

import logging

import numpy as np
import pygad

from hemobench.tuning.objective import Objective


def search(
    objective: Objective,
    rng: np.random.Generator,
    agents: int,
    iterations: int,
    *,
    crossover: float,
    mutation: float,
    bit_flip: float,
    tournament: int,
    bits: int,
) -> None:
    """Tournament selection, uniform crossover for each pair, flip-bit mutation for each child."""
    places, levels = 2 ** np.arange(int(bits)), 2 ** int(bits)
    genes = objective.low.size

    def fitness(_: pygad.GA, genomes: np.ndarray, __: object) -> np.ndarray:
        points = objective.low + (objective.high - objective.low) * genomes / (levels - 1)
        return -objective(objective.clip(points))

    def select(scores: np.ndarray, count: int, ga: pygad.GA) -> tuple[np.ndarray, np.ndarray]:
        entrants = rng.integers(agents, size=(count, int(tournament)))
        winners = entrants[np.arange(count), scores[entrants].argmax(axis=1)]
        return ga.population[winners], winners

    def cross(parents: np.ndarray, _: tuple[int, int], __: pygad.GA) -> np.ndarray:
        children, pairs = parents.copy(), agents // 2
        left, right = children[0 : 2 * pairs : 2], children[1 : 2 * pairs : 2]
        swapped = rng.integers(levels, size=(pairs, genes)) * (rng.random((pairs, 1)) < crossover)
        difference = (left ^ right) & swapped
        left ^= difference
        right ^= difference
        return children

    def mutate(children: np.ndarray, _: pygad.GA) -> np.ndarray:
        flipped = (rng.random((agents, genes, places.size)) < bit_flip) @ places
        return children ^ (flipped * (rng.random((agents, 1)) < mutation))

    pygad.GA(
        num_generations=iterations,
        num_parents_mating=agents,
        initial_population=rng.integers(levels, size=(agents, genes)),
        gene_type=int,
        fitness_func=fitness,
        fitness_batch_size=agents,
        parent_selection_type=select,
        crossover_type=cross,
        mutation_type=mutate,
        keep_elitism=0,
        keep_parents=0,
        on_generation=lambda _: objective.end_iteration(),
        suppress_warnings=True,
        logger=logging.getLogger(__name__),
    ).run()
