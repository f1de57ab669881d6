"""A backend that is ready to start: built, with its launcher chosen."""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from optest.backends.build.instrumentation import Instrumentation
from optest.backends.manifest.cautions import unknown_operators, unverified
from optest.backends.manifest.contracts import (
    check_tightening,
    check_with_general_run,
    unmatched_patterns,
)
from optest.backends.manifest.discovery import Definition, find_backend
from optest.backends.manifest.schema import Manifest
from optest.backends.manifest.supports import EVERY
from optest.backends.manifest.variables import (
    Missing,
    declared_options,
    filled_in,
    hint_of,
    with_options,
)
from optest.backends.processors import Demands
from optest.backends.threads import Threading
from optest.backends.worker.reply import Identity
from optest.files import project
from optest.files.validation import Invalid
from optest.model.cpus import CPUS, cpus_of
from optest.model.errors import InputError, Unavailable, warn
from optest.model.processor import host_cpu, host_processor
from optest.model.results import BackendInfo
from optest.model.suites import FIRST_SUITE
from optest.model.targets import HOST, HOST_ARCHITECTURE, TARGETS, Target
from optest.model.variants import ALL, AXES, Choices, Variant
from optest.ops.signature import Inputs, Operator

if TYPE_CHECKING:
    from optest.backends.build.executable import Notify
    from optest.backends.launch.launchers import Local
    from optest.backends.worker.deployment import Deployment
    from optest.backends.worker.native_worker import NativeProgram
    from optest.backends.worker.python_worker import PythonProgram


@dataclass(frozen=True)
class BackendChoice:
    """The backend flags of a command. Whatever is None is left to the manifest."""

    backend: str
    target: str | None = None
    launcher: str | None = None
    compiler: str | None = None
    # The values chosen on each variant axis that has a flag.
    axes: Choices = field(default_factory=dict)
    options: Mapping[str, str] = field(default_factory=dict)
    sanitize: bool = False
    rebuild: bool = False
    # No flag sets it: `coverage` and `fuzz` do.
    instrumentation: Instrumentation | None = None
    # Nor this: it marks the second build of --sanitize, which has ThreadSanitizer.
    finds_races: bool = False

    def arguments(self) -> list[str]:
        """As command-line flags, but for the variant axes."""
        named = {"--target": self.target, "--launcher": self.launcher, "--compiler": self.compiler}
        words = ["--backend", self.backend]
        words += (word for flag, value in named.items() if value for word in (flag, value))
        words += (word for item in self.options.items() for word in ("--option", "=".join(item)))
        return [*words, "--sanitize"] if self.sanitize else words

    def setup_command(self) -> str:
        flags = BackendChoice(self.backend, self.target, options=self.options).arguments()
        return shlex.join(["optest", "setup", *flags[1:]])


@dataclass(frozen=True)
class Backend:
    choice: BackendChoice
    definition: Definition
    program: "NativeProgram | PythonProgram"
    launcher: str
    compiler: str
    # How to get an emulator that can do more, and what `--cpu all` left out for want of one.
    upgrade: str = ""
    unserved: str = ""

    @cached_property
    def demands(self) -> Demands:
        name, manifest = self.definition.name, self.definition.manifest
        return Demands(name, manifest, self.choice.axes, self.launcher, self.upgrade)

    @cached_property
    def threading(self) -> Threading | None:
        return _threading(self.choice, self.definition, self.launcher)

    def choosing(self, axes: Choices) -> "Backend":
        """The same build, as if these values had been chosen of axes that need no other."""
        return replace(self, choice=replace(self.choice, axes={**self.choice.axes, **axes}))

    @property
    def target(self) -> str:
        return self.definition.manifest.target

    def check(self, identity: Identity) -> None:
        """Raises Unavailable if the CPU that the worker found cannot run this backend."""
        check = check_with_general_run if identity.has_general_run else check_tightening
        try:
            check(self.definition.manifest.all_contracts, _named(identity))
        except Invalid as invalid:
            raise self.definition.error_at(invalid) from None
        try:
            self.demands.check(identity.processors)
        except Unavailable as error:
            raise Unavailable("\n".join(filter(None, (str(error), self.unserved)))) from None

    def ignores(self, op: str, identity: Identity) -> bool:
        """It has no kernel for the operator and promises none, so a case needs no data."""
        is_absent = identity.ops is not None and op not in identity.ops
        return is_absent and not self.definition.supports.listed_for(op)

    def knows(self, op: Operator, identity: Identity) -> bool:
        """A backend that names no operators was written for those of suite 1."""
        if op.suite == FIRST_SUITE or identity.ops is not None:
            return True
        is_named = bool(self.definition.supports.listed_for(op.name))
        return is_named or not self.undeclared(op.name, (op.name,), identity)

    def undeclared(self, op: str, features: Iterable[str], identity: Identity) -> list[str]:
        """Those of a case's later features that the backend must not be handed."""
        listed = self.definition.supports.listed_for(op)
        return [
            feature
            for feature in features
            if identity.takes.isdisjoint(((op, feature), (EVERY, feature), (EVERY, EVERY)))
            and not any(support.declares(feature) for support in listed)
        ]

    def info(self, identity: Identity) -> BackendInfo:
        processor = host_processor() if self.launcher == "native" else self.launcher
        elsewhere = unverified(self.definition.manifest.verified, identity.version, processor)
        unmatched = unmatched_patterns(self.definition.manifest.all_contracts, _named(identity))
        notes = (elsewhere, *unknown_operators(identity.ops or ()), *unmatched)
        notes += (self.unserved and f"Left out: {self.unserved}.",)
        notes += (*self.demands.left_out(identity.processors),)
        notes += (self.threading.left_out() if self.threading else "",)
        return BackendInfo(
            name=self.definition.name,
            target=self.target,
            architecture=TARGETS[self.target].architecture,
            cpu=host_cpu() if self.launcher == "native" else "",
            processor=processor,
            compiler=self.compiler,
            launcher=self.launcher,
            library=identity.library,
            version=identity.version,
            contract=self.definition.manifest.contract.declared(),
            contracts=self.definition.manifest.contracts,
            options=dict(self.choice.options),
            default_options={
                name: value
                for name, value in declared_options(self.definition).items()
                if name not in self.choice.options
            },
            unverified=bool(elsewhere),
            notes=tuple(filter(None, notes)),
        )

    def variants(
        self,
        op: Operator,
        inputs: Inputs,
        outputs: Inputs,
        points: Iterable[Mapping[str, Any]],
        *,
        is_valid: bool = True,
    ) -> list[Variant]:
        """Each way to run a case with these tensors, on each of the processors and lengths."""
        manifest = self.definition.manifest
        layouts: list[dict[str, Any]] = [{}]
        if op.name in manifest.in_place and (source := inputs.get(op.in_place or "")):
            output = next(iter(outputs.values()))
            if (source.dtype, source.shape) == (output.dtype, output.shape):
                layouts.append({"in_place": True})
        if manifest.buffers.padded:
            layouts.append({"buffers": "padded"})
        if manifest.buffers.misaligned:
            layouts.append({"buffers": "misaligned"})
        counts = self.threading and self.threading.counts(inputs, outputs, is_valid=is_valid)
        return [
            Variant(target=self.target, **point, threads=threads, **layout)
            for point in points
            for threads in counts or (None,)
            for layout in layouts
        ]


def _named(identity: Identity) -> list[tuple[str, str, str]]:
    return [(*kind, kernel.name) for kind, family in identity.kernels.items() for kernel in family]


def prepare(choice: BackendChoice, notify: "Notify" = lambda line: None) -> Backend:
    """Finds and builds the backend. `notify` gets progress lines and compiler warnings."""
    with configured(choice) as definition:
        if absent := sorted(choice.axes.keys() - axes_of(definition)):
            axis = AXES[absent[0]]
            raise InputError(
                f"--{absent[0]} is for {axis.applies_to}, and {definition.name} {axis.otherwise}"
            )
        if definition.manifest.python:
            return _prepare_python(choice, definition)
        return _prepare_native(choice, definition, notify)


@contextmanager
def configured(choice: BackendChoice) -> Iterator[Definition]:
    """The backend with its options filled in. What the block finds missing gets its hint."""
    definition = find_backend(choice.backend, choice.target)
    try:
        setup = [choice.compiler or "", str(choice.sanitize)]
        if choice.instrumentation:
            setup.append(choice.instrumentation.name)
        if choice.finds_races:
            setup.append("races")
        definition = with_options(definition, choice.options, *setup)
        definition = replace(definition, setup_command=choice.setup_command())
        promised = definition.manifest.partial_unless.items()
        if any(definition.variables[name] not in values for name, values in promised):
            definition = replace(definition, supports=definition.supports.without_promises())
        yield filled_in(definition)
    except Missing as missing:
        raise Unavailable(f"{missing}{hint_of(definition)}") from None


def axes_of(definition: Definition) -> list[str]:
    """The variant axes with a flag along which this backend's runs differ."""
    target = TARGETS[definition.manifest.target]
    manifest = definition.manifest
    needed = target.rows_of(target.checked((*manifest.features, *manifest.kernel_features)))
    used = target.rows_of(target.checked(definition.all_features))
    offered = {
        "cpu": bool(cpus_of(target.name)),
        "vl": any(feature.is_scalable for feature in needed),
        "svl": any(feature.is_streaming for feature in used),
        "threads": manifest.threads,
        "kernel": True,
    }
    return [name for name, is_offered in offered.items() if is_offered]


def _threading(choice: BackendChoice, definition: Definition, launcher: str) -> Threading | None:
    manifest, obstacle = definition.manifest, ""
    if not manifest.threads:
        return None
    if not TARGETS[manifest.target].has_libc:
        obstacle = f"{manifest.target} has no threads; choose another --target"
    elif launcher == "embedded" and launcher not in manifest.launchers:
        obstacle = (
            "the embedded emulator has no threads; run `optest setup qemu`, and use --launcher qemu"
        )
    return Threading(choice.axes.get("threads"), obstacle)


def runs_usual_lengths(choice: BackendChoice, axis: str, target: Target) -> bool:
    """A named processor, or one with a single length, may have none of the usual values."""
    return not ({axis, "cpu"} & choice.axes.keys() or target.qemu_lengths)


def _wanted(choice: BackendChoice, axis: str, manifest: Manifest) -> tuple[Any, ...]:
    """With `kernel_features`, a kernel's limits may ask for any length."""
    if runs_usual_lengths(choice, axis, TARGETS[manifest.target]) and not manifest.kernel_features:
        return AXES[axis].usual
    asked = choice.axes.get(axis, ALL)
    return asked if isinstance(asked, tuple) else AXES[axis].values


def _prepare_python(choice: BackendChoice, definition: Definition) -> Backend:
    from optest.backends.worker.interpreter import interpreter_of
    from optest.backends.worker.python_worker import PythonProgram

    where = (choice.target or HOST, (choice.launcher or "native").lower())
    if where != (HOST, "native") or choice.sanitize:
        raise InputError(
            f"{definition.name} is Python, and runs on this {HOST_ARCHITECTURE} machine: "
            "it takes no --target, --launcher or --sanitize"
        )
    if choice.compiler:
        warn(f"--compiler has no effect on {definition.name}, which is Python")
    file = definition.folder / str(definition.manifest.python)
    if not file.is_file():
        raise definition.error("python", f"{file} does not exist")
    interpreter = interpreter_of(definition)
    program = PythonProgram(
        file, definition.variables, project.root(), hint_of(definition), interpreter.path
    )
    return Backend(choice, definition, program, "native", f"Python {interpreter.version}")


def _prepare_native(choice: BackendChoice, definition: Definition, notify: "Notify") -> Backend:
    from optest.backends.build.executable import build, toolchain_for
    from optest.backends.launch.launchers import Local, launcher_for
    from optest.backends.worker.layout import Arrangement
    from optest.backends.worker.native_worker import NativeProgram

    manifest = definition.manifest
    toolchain = toolchain_for(
        definition,
        choice.compiler,
        sanitize=choice.sanitize,
        instrumentation=choice.instrumentation,
    )
    emulators, unserved = _emulators(choice, definition)
    launcher = next(iter(emulators.values()), None) or launcher_for(definition, choice.launcher)
    if threading := _threading(choice, definition, launcher.name):
        threading.check()
    executable = build(definition, toolchain, notify, rebuild=choice.rebuild)
    target = TARGETS[manifest.target]
    probed = (name for name in axes_of(definition) if name not in ("cpu", "threads", "kernel"))
    axes = {name: _wanted(choice, name, manifest) for name in probed}
    lengths = launcher.lengths if isinstance(launcher, Local) else {}
    fleet: Mapping[Any, Local] = emulators or {n: x for n, x in lengths.items() if n in axes["vl"]}
    program = NativeProgram(
        launcher.deploy(executable),
        Arrangement(manifest.buffers.alignment),
        axes,
        target,
        manifest.all_contracts,
        executable,
        fleet_axis="cpu" if emulators else "vl",
        fleet={value: emulator.deploy(executable) for value, emulator in fleet.items()},
    )
    if choice.sanitize and threading and threading.may_split and not choice.instrumentation:
        program = replace(program, race_finder=_race_finder(choice, notify))
    compiler = f"{toolchain.version} with sanitizers" if choice.sanitize else toolchain.version
    upgrade = program.deployment.upgrade
    return Backend(choice, definition, program, launcher.name, compiler, upgrade, unserved)


def _race_finder(choice: BackendChoice, notify: "Notify") -> "Deployment":
    from optest.backends.build.executable import build, toolchain_for
    from optest.backends.launch.launchers import launcher_for
    from optest.backends.worker.races import startable

    with configured(replace(choice, finds_races=True)) as definition:
        toolchain = toolchain_for(definition, choice.compiler, sanitize=True)
        toolchain = replace(toolchain, finds_races=True)
        executable = build(definition, toolchain, notify, rebuild=choice.rebuild)
        launcher = launcher_for(definition, choice.launcher)
        return startable(launcher.deploy(executable), is_local=launcher.name == "native")


def _emulators(choice: BackendChoice, definition: Definition) -> tuple[Mapping[str, "Local"], str]:
    """A launcher for each processor of --cpu, and what `all` must do without."""
    from optest.backends.launch.launchers import emulators_for

    if (asked := choice.axes.get("cpu")) is None:
        return {}, ""
    target = definition.manifest.target
    cpus = [CPUS[name] for name in (cpus_of(target) if asked == ALL else asked)]
    for cpu in (cpu for cpu in cpus if cpu.target != target):
        raise InputError(f"{cpu.name} is for --target {cpu.target}, and this build is for {target}")
    served, unserved = emulators_for(definition, choice.launcher, cpus)
    if unserved and (asked != ALL or not served):
        raise Unavailable(unserved)
    return served, unserved
