"""Numba pipelines that leave out repeated work, which takes a quarter off a first run.

Numba optimises each function three times and makes machine code for it, even if it is only ever
inlined. Here the optimiser runs once, on the whole kernel. This reaches into Numba's private
classes, so `jit.py` uses it only with the versions that it was tested on.
"""

from __future__ import annotations

from typing import Any

from numba.core.compiler import Compiler


class KernelCompiler(Compiler):
    """Skips the passes whose only purpose is to remove reference counts, which kernels lack."""

    def define_pipelines(self) -> Any:
        library = _new_library(self.state)
        library.enable_object_caching()

        def optimise() -> None:
            passes, builder = library.codegen._module_pass_manager()
            passes.run(library._final_module, builder)

        library._optimize_final_module = optimise
        return super().define_pipelines()


class InlineCompiler(Compiler):
    """Stops at LLVM's intermediate representation, for a caller to link in."""

    def define_pipelines(self) -> Any:
        if "print" in self.state.func_id.code.co_names:  # it needs a Python environment
            return super().define_pipelines()
        library = _new_library(self.state)
        library._optimize_final_module = lambda: None
        library._finalize_final_module = lambda: vars(library).update(_finalized=True)
        # Numba uses the entry point only as a key, for which any distinct built-in method serves.
        self.state.targetctx.get_executable = lambda *_: [].append
        return super().define_pipelines()


def _new_library(state: Any) -> Any:
    state.library = state.targetctx.codegen().create_library(state.func_id.func_qualname)
    state.library._optimize_functions = lambda _: None
    return state.library
