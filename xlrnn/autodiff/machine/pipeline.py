"""A shorter way through Numba's compiler, for quick first runs. It rests on private names, as `internals` does.

Left alone, Numba optimises each helper and makes machine code of it, and does both again in every caller up the chain.
Here helpers stay as they were written down, and each kernel is optimised once, whole.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from llvmlite import binding
from numba.core import compiler, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.types.functions import BaseFunction

from xlrnn.garbage import collector_paused

# These serve what kernels do without: closures, `with`, `raise`, arithmetic on whole arrays, branching on types,
# and reference counts.
_IDLE_PASSES = {
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.RewriteSemanticConstants,
    untyped_passes.RewriteDynamicRaises,
    untyped_passes.DeadBranchPrune,
    untyped_passes.InlineInlinables,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    typed_passes.NopythonRewrites,
    typed_passes.IRLegalization,
}


class _KernelLibrary(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        options = binding.create_pipeline_tuning_options(speed_level=3)
        options.loop_unrolling = options.slp_vectorization = False  # they double the code, for no gain in these loops
        builder = binding.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


class _HelperLibrary(_KernelLibrary):
    """Is only linked into kernels, and never becomes machine code of its own."""

    codegen = SimpleNamespace(set_env=lambda *_: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


_resolve_call = BaseFunction.get_call_type
_resolved: dict[object, object] = {}


def _resolve_call_once(function: Any, context: Any, arguments: Any, keywords: Any) -> object:
    key = function, context, tuple(arguments), tuple(keywords.items())
    if key not in _resolved:
        _resolved[key] = _resolve_call(function, context, arguments, keywords)
    return _resolved[key]


@contextmanager
def _remembering_calls() -> Iterator[None]:
    """Numba works out afresh what each `+` or `[]` means, several times over. Its lock keeps other compilations out."""
    earlier, BaseFunction.get_call_type = BaseFunction.get_call_type, _resolve_call_once
    try:
        yield
    finally:
        BaseFunction.get_call_type = earlier


class KernelPipeline(compiler.CompilerBase):
    """The flags are set here, since a helper is compiled anew for each caller whose options differ."""

    library_class, is_inner, is_inlined = _KernelLibrary, False, False

    def __init__(self, *settings: Any) -> None:
        super().__init__(*settings)
        self._settings = settings

    def compile_extra(self, function: Any) -> Any:
        with collector_paused(), _remembering_calls():
            try:
                return super().compile_extra(function)
            except (AttributeError, TypeError):  # a private name has changed
                return compiler.Compiler(*self._settings).compile_extra(function)

    def define_pipelines(self) -> list[Any]:
        state, flags = self.state, self.state.flags
        flags.no_cfunc_wrapper, flags.no_cpython_wrapper, flags.forceinline = True, self.is_inner, self.is_inlined
        state.library = self.library_class(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
        pipeline.passes = [(step, label) for step, label in pipeline.passes if step not in _IDLE_PASSES]
        pipeline.finalize()
        return [pipeline]


class SubroutinePipeline(KernelPipeline):
    library_class, is_inner = _HelperLibrary, True


class HelperPipeline(SubroutinePipeline):
    is_inlined = True
