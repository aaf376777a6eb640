"""Takes two steps of a box of flexible water in OpenMM.

The forces and the energy are checked against those of OpenMM's reference platform.
"""

from importlib import import_module
from itertools import product
from typing import Any

from opencl import first_device, is_cpu
from scene import numpy

mm = import_module("openmm")

SIDE, SPACING = 6, 0.31  # molecules; nm
OXYGEN = (16.0, -0.834, 0.315, 0.636)  # mass, charge, sigma, epsilon
HYDROGEN = (1.008, 0.417, 1.0, 0.0)
MOLECULE = numpy.array([[0, 0, 0], [0.0957, 0, 0], [-0.024, 0.0927, 0]])


def water_box() -> tuple[Any, Any]:
    random = numpy.random.RandomState(1)
    system, positions = mm.System(), []
    pairs, bonds, angles = mm.NonbondedForce(), mm.HarmonicBondForce(), mm.HarmonicAngleForce()
    for cell in product(range(SIDE), repeat=3):
        oxygen = system.getNumParticles()
        for mass, *interaction in OXYGEN, HYDROGEN, HYDROGEN:
            system.addParticle(mass)
            pairs.addParticle(*interaction)
        for hydrogen in oxygen + 1, oxygen + 2:
            bonds.addBond(oxygen, hydrogen, 0.0957, 462750)
        angles.addAngle(oxygen + 1, oxygen, oxygen + 2, 1.824, 836.8)
        pairs.createExceptionsFromBonds([(oxygen, oxygen + 1), (oxygen, oxygen + 2)], 1, 1)
        rotation = numpy.linalg.qr(random.standard_normal((3, 3)))[0]
        shake = random.normal(0, 0.003, (3, 3))
        positions.extend(MOLECULE @ rotation + shake + numpy.array(cell) * SPACING)

    # OpenMM 7.7 lacks a kernel for PME on a CPU that shows no 64-bit atomics, as under --portable.
    pairs.setNonbondedMethod(pairs.CutoffPeriodic if is_cpu(first_device()) else pairs.PME)
    pairs.setCutoffDistance(0.8)
    system.setDefaultPeriodicBoxVectors(*numpy.eye(3) * SIDE * SPACING)
    for force in pairs, bonds, angles:
        system.addForce(force)
    return system, numpy.array(positions)


def simulate(platform: str, properties: dict[str, str]) -> tuple[Any, float]:
    system, positions = water_box()
    integrator = mm.VerletIntegrator(0.0005)
    context = mm.Context(system, integrator, mm.Platform.getPlatformByName(platform), properties)
    context.setPositions(positions)
    integrator.step(2)
    state = context.getState(getPositions=True, getForces=True, getEnergy=True)
    energy = state.getPotentialEnergy()
    forces = state.getForces(asNumpy=True)
    return forces / forces.unit, energy / energy.unit


forces, energy = simulate("OpenCL", {"OpenCLPlatformIndex": "0", "DeviceIndex": "0"})
right_forces, right_energy = simulate("Reference", {})
numpy.testing.assert_allclose(forces, right_forces, atol=2)
numpy.testing.assert_allclose(energy, right_energy, rtol=1e-3)
