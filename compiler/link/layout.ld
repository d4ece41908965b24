/* lld's script. As with our own linker, the file is an image of memory: read-only data, code, then
   data, each on its own pages. lld.py puts the size of an address in place of POINTER. */

ENTRY("rx.entry")

PHDRS {
  rodata PT_LOAD FILEHDR PHDRS FLAGS(4);
  text PT_LOAD FLAGS(5);
  data PT_LOAD FLAGS(6);
  tls PT_TLS;
  unwinding PT_GNU_EH_FRAME;
  stack PT_GNU_STACK FLAGS(6);
}

SECTIONS {
  . = 0x400000 + SIZEOF_HEADERS;
  .rodata : { KEEP(own-*.o(.rodata)) *(.rodata .rodata.* .srodata .srodata.*) } :rodata
  .gcc_except_table : { *(.gcc_except_table .gcc_except_table.*) }
  .eh_frame_hdr : { *(.eh_frame_hdr) } :rodata :unwinding
  .eh_frame : { KEEP(*(.eh_frame)) } :rodata

  . = ALIGN(0x1000);
  .text.runtime : { KEEP(own-start.o(.text)) KEEP(own-runtime.o(.text)) } :text
  /* Whole and in order, so that an offset in the program's code is one from here. */
  .text.program : { KEEP(INPUT_SECTION_FLAGS(SHF_EXECINSTR) own-program.o(*)) }
  "rx.program" = ADDR(.text.program);
  .text : { "rx.library" = .; INPUT_SECTION_FLAGS(SHF_EXECINSTR) *(*) }

  . = ALIGN(0x1000);
  /* The runtime calls the constructors, so that they may use the collector. */
  .init_array : {
    "rx.constructors" = .;
    POINTER("rx.start_library")
    KEEP(*(.preinit_array))
    KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) SORT_BY_INIT_PRIORITY(.ctors.*)))
    KEEP(*(.init_array .ctors))
    "rx.destructors" = .; /* none: C's `exit` calls them */
    POINTER(0)
  } :data
  .fini_array : {
    KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*) SORT_BY_INIT_PRIORITY(.dtors.*)))
    KEEP(*(.fini_array .dtors))
  }
  .tdata : { *(.tdata .tdata.*) } :data :tls
  .tbss : { *(.tbss .tbss.*) } :data :tls
  .got : { *(.got .got.plt) } :data
  .data : { KEEP(own-*.o(.data)) *(.data .data.* .sdata .sdata.*) }
  .bss : { KEEP(own-*.o(.bss)) *(.sbss .sbss.* .bss .bss.* COMMON) }

  /DISCARD/ : { *(.comment .note.* .llvm_stackmaps .debug_*) }
}
