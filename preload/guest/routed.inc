/* `routed NAME, ROUTER` defines a function of two arguments. It asks ROUTER(first, second, caller) which function
 * should answer, and jumps to that.
 *
 * glibc's dlsym and dlopen tell their caller by the return address, so that must still be on top of the stack.
 * That takes a tail jump, which C cannot guarantee. */

	.macro routed name, router
	.globl \name
	.type \name, %function
	.p2align 4
\name:
	.cfi_startproc
#if defined(__x86_64__)
	endbr64
	mov (%rsp), %rdx
	sub $24, %rsp
	.cfi_adjust_cfa_offset 24
	mov %rdi, (%rsp)
	mov %rsi, 8(%rsp)
	call \router
	mov (%rsp), %rdi
	mov 8(%rsp), %rsi
	add $24, %rsp
	.cfi_adjust_cfa_offset -24
	jmp *%rax
#elif defined(__aarch64__)
	hint #34 /* bti c */
	stp x29, x30, [sp, #-32]!
	.cfi_adjust_cfa_offset 32
	.cfi_rel_offset x29, 0
	.cfi_rel_offset x30, 8
	mov x29, sp
	stp x0, x1, [sp, #16]
	mov x2, x30
	bl \router
	mov x16, x0
	ldp x0, x1, [sp, #16]
	ldp x29, x30, [sp], #32
	.cfi_adjust_cfa_offset -32
	.cfi_restore x29
	.cfi_restore x30
	br x16
#else
#error "the cap runs on x86-64 and aarch64"
#endif
	.cfi_endproc
	.size \name, . - \name
	.endm

	.section .note.GNU-stack, "", %progbits
	.text
