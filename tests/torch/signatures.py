"""Holds the stand-ins for the math libraries against the headers in NVIDIA's wheels.

A stand-in's parameters must be the first of the real function's, each of the same kind and size. Those that
it leaves out must not be integers or pointers for it to fill. Its constants must have NVIDIA's values.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import nvidia

ROOT = Path(os.environ["ROOT"])
SOURCES = [
    source
    for source in (ROOT / "preload/sim/runtime").glob("*.[ch]")
    if source.name == "library.h" or re.search(r'#include "(library|cudnn)\.h"', source.read_text())
]
SOURCES.append(ROOT / "preload/sim/cudnn/protocol.h")
HEADERS = ["cublas_v2", "cublasLt", "cudnn", "cufftXt", "cupti", "curand", "cusolverDn", "cusparse", "nccl"]
HEADERS.append("nccl_device/host")
TOOLKITS = [f"{os.environ['DEPS']}/cuda", os.environ.get("CUDA_HOME", "/usr/local/cuda")]
OUR_FLAGS = ["-D_GNU_SOURCE", f"-I{ROOT}/include", *(f"-I{toolkit}/include" for toolkit in TOOLKITS)]
WHEELS = [f"-I{folder}" for home in nvidia.__path__ for folder in Path(home).glob("*/include")]
THEIR_FLAGS = [*WHEELS, *OUR_FLAGS, *(f"-include{header}.h" for header in HEADERS)]
# The integers that these write (statuses, pivots, indices, random bits) are on the device.
WRITES_TO_DEVICE = re.compile(
    r"curandGenerate\w*|cusolverDn[SDCZX](?!\w*(_bufferSize|Get))\w+|cublas.(getr[fi]|matinv|gels)Batched"
    r"|cusparse(X(coo2csr|csr2coo|c..sort(By\w+)?)|Csr2cscEx2|.csrgeam2|CreateIdentityPermutation)"
)
INTEGER, ENUM, POINTER = 1, 3, 5  # as __builtin_classify_type numbers them


def compile_c(flags, code, *more):
    subprocess.run(["gcc", "-w", *flags, *more, "-xc", "-"], input=code, text=True, check=True)


def declarations(flags, only_defined):
    """Each library function's parameter types, as the compiler spells them."""
    compile_c(flags, "", "-fsyntax-only", "-aux-info", "declared")
    found = {}
    library = "cublas|cudnn|cufft|cupti|curand|cusolver|cusparse|nccl"
    pattern = rf"[NO]([CF]) \*/ extern .*?\b((?:{library})\w+) \((.*?)\);"
    for form, name, parameters in re.findall(pattern, Path("declared").read_text()):
        types = [] if parameters in ("void", "/* ??? */") else parameters.split(", ")
        if form == "F":
            found[name] = [re.sub(r"\w+$", "", each).strip() for each in types]
        elif not only_defined:
            found[name] = types
    return found


def measure(flags, functions):
    """The kind and size of every parameter type, and of what each written pointer points to."""
    types = {each for parameters in functions.values() for each in parameters}
    types |= {pointee(each) for each in types} - {None}
    prints = "".join(f'printf("%d %zu\\n", __builtin_classify_type(*({t} *)0), sizeof({t}));' for t in types)
    program = f"#include <stdio.h>\nint main(void) {{ {prints} }}"
    compile_c(flags, program, "-o", "measure", "-ffunction-sections", "-Wl,--gc-sections")
    lines = subprocess.check_output("./measure", text=True).splitlines()
    return {each: tuple(map(int, line.split())) for each, line in zip(types, lines, strict=True)}


def pointee(spelling):
    written = spelling.endswith("*") and not re.search(r"\b(const|struct)\b", spelling)
    return spelling[:-1].strip() if written and spelling != "void *" else None


def is_count(shape):
    return shape is not None and shape[0] in (INTEGER, ENUM) and shape[1] > 1


theirs, functions, faults = declarations(THEIR_FLAGS, only_defined=False), {}, []
our_shapes = {}
for source in SOURCES:
    flags = [*OUR_FLAGS, f"-include{source}"]
    defined = declarations(flags, only_defined=True)
    functions |= defined
    our_shapes |= measure(flags, defined)
faults += [f"{name} is not NVIDIA's" for name in functions if name not in theirs]
theirs = {name: theirs[name] for name in functions if name in theirs}
their_shapes = measure(THEIR_FLAGS, theirs)

for name, real in theirs.items():
    ours = functions[name]
    if len(ours) > len(real):
        faults.append(f"{name} has too many parameters")
    for mine, other in zip(ours, real, strict=False):
        target, real_target = our_shapes.get(pointee(mine)), their_shapes.get(pointee(other))
        if our_shapes[mine][1] != their_shapes[other][1] or (
            (our_shapes[mine][0] == POINTER) != (their_shapes[other][0] == POINTER)
            or (is_count(target) and not (is_count(real_target) and target[1] == real_target[1]))
        ):
            faults.append(f"{name} takes {mine} for {other}")
    for other in [] if WRITES_TO_DEVICE.fullmatch(name) else real[len(ours) :]:
        target = their_shapes.get(pointee(other))
        if is_count(target) or (target and target[0] == POINTER):
            faults.append(f"{name} does not fill its {other}")

enums = "".join(re.findall(r"enum \{.*?\}", "".join(source.read_text() for source in SOURCES), re.DOTALL))
constants = re.findall(r"(\w+) = (-?\d+)", enums)
checks = "".join(f'_Static_assert({name} == {value}, "{name}");' for name, value in constants)
compile_c(THEIR_FLAGS, re.sub(r"SIZE_OF_(\w+)", r"sizeof(\1)", checks), "-fsyntax-only")

if faults:
    sys.exit("\n".join(faults))
print(f"{len(functions)} functions and {len(constants)} constants agree")
