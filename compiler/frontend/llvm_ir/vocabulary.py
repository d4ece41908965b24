"""LLVM's keywords that change nothing a program does, so that the reader may drop them.

A word that is neither listed here nor honoured by the reader sends its module to LLVM's pipeline.
"""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Not dropped, but they end a list of attributes as any opcode does.
CALL_MARKERS = _words("tail musttail notail")
FOREIGN_INSTRUCTIONS = _words("""
    addrspacecast ptrtoaddr invoke callbr resume landingpad catchswitch catchpad catchret cleanuppad
    cleanupret""")
# All that are not opcodes of ours. The reader writes the rest as other instructions.
OTHER_INSTRUCTIONS = FOREIGN_INSTRUCTIONS | _words("atomicrmw cmpxchg fence indirectbr va_arg")

# Linkage, visibility and thread storage: irrelevant with one object file and one thread.
LINKING = _words("""
    external common appending linkonce_odr weak_odr linkonce_odr_auto_hide dso_local
    dso_preemptable default hidden protected dllimport dllexport unnamed_addr local_unnamed_addr
    thread_local externally_initialized""")

# After a global's value.
GLOBAL_PROPERTIES = _words("""
    comdat partition code_model no_sanitize_address no_sanitize_hwaddress sanitize_address_dyninit
    sanitize_memtag""")

# These only choose registers, and every caller is in the module or expects C's convention.
# Conventions for interrupt handlers and GPU kernels are not among them: nothing there is a call.
PLAIN_CONVENTIONS = _words("ccc fastcc coldcc")
OTHER_CONVENTIONS = _words("""
    cc tailcc swiftcc swifttailcc ghccc anyregcc preserve_mostcc preserve_allcc preserve_nonecc
    cxx_fast_tlscc cfguard_checkcc graalcc webkit_jscc hhvmcc hhvm_ccc intel_ocl_bicc spir_func
    ptx_device win64cc x86_64_win64cc x86_64_sysvcc x86_stdcallcc x86_fastcallcc x86_thiscallcc
    x86_vectorcallcc x86_regcallcc arm_apcscc arm_aapcscc arm_aapcs_vfpcc aarch64_vector_pcs
    aarch64_sve_vector_pcs riscv_vector_cc riscv_vls_cc m68k_rtdcc""")

# Promises about a value, and requests for a particular register.
PARAMETER_ATTRIBUTES = _words("""
    alignstack allocalign allocptr byref captures dead_on_return dead_on_unwind dereferenceable
    dereferenceable_or_null elementtype immarg initializes inreg nest noalias nocapture noext
    nofree nonnull noundef range readnone readonly returned swiftasync swifterror swiftself
    writable writeonly nofpclass""")

_PROMISES = """
    allockind allocsize argmemonly convergent inaccessiblememonly inaccessiblemem_or_argmemonly
    memory mustprogress nocallback nocreateundeforpoison nodivergencesource nofree norecurse nosync
    nounwind readnone readonly speculatable willreturn writeonly"""
_HINTS = """
    builtin flatten hot inlinehint jumptable minsize nobuiltin noduplicate noipa nomerge nooutline
    null_pointer_is_valid optdebug optforfuzzing optsize"""
_CODE_GENERATION = """
    alignstack comdat denormal_fpenv gc hybrid_patchable noimplicitfloat nonlazybind noredzone
    partition strictfp uwtable vscale_range"""
_HARDENING_AND_PROFILING = """
    disable_sanitizer_instrumentation fn_ret_thunk_extern nocf_check noprofile nosanitize_bounds
    nosanitize_coverage safestack sanitize_address sanitize_alloc_token sanitize_hwaddress
    sanitize_memory sanitize_memtag sanitize_numerical_stability sanitize_realtime
    sanitize_realtime_blocking sanitize_thread sanitize_type shadowcallstack skipprofile
    speculative_load_hardening ssp sspreq sspstrong"""
FUNCTION_ATTRIBUTES = LINKING | _words(
    _PROMISES + _HINTS + _CODE_GENERATION + _HARDENING_AND_PROFILING
)

# Anyone may invent a quoted attribute, a section or an operand bundle, and it then means nothing.
# So of these three kinds, the few that do have an effect are listed instead.
ACTIVE_ATTRIBUTES = _words('"interrupt" "signal"')
HOOK_ATTRIBUTES = _words("""
    "instrument-function-entry" "instrument-function-exit" "instrument-function-entry-inlined"
    "instrument-function-exit-inlined" """)
ACTIVE_BUNDLES = _words('"clang.arc.attachedcall" "deactivation-symbol" "preallocated" "ptrauth"')
ELF_CALL_SECTIONS = r"\.(?:(?:preinit_array|init_array|fini_array|ctors|dtors)(?:\.\d+)?|init|fini)"
FOREIGN_CONSTRUCTORS = r"__DATA\w*, ?__mod_init_func[^\"]*|\.CRT\$X[CI]\w+"
FOREIGN_DESTRUCTORS = r"__DATA\w*, ?__mod_term_func[^\"]*|\.CRT\$X[PT]\w+"
