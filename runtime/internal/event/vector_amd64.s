//go:build !purego

#include "go_asm.h"
#include "textflag.h"

DATA repeated<>+0(SB)/8, $0x0202020202020202
DATA repeated<>+8(SB)/8, $0x0202020202020202
DATA repeated<>+16(SB)/8, $0x2020202020202020
DATA repeated<>+24(SB)/8, $0x2020202020202020
DATA repeated<>+32(SB)/8, $0x5c5c5c5c5c5c5c5c
DATA repeated<>+40(SB)/8, $0x5c5c5c5c5c5c5c5c
GLOBL repeated<>(SB), RODATA|NOPTR, $48

#define LOAD_CONSTANTS \
	MOVOU repeated<>+0(SB), X5  \
	MOVOU repeated<>+16(SB), X6 \
	MOVOU repeated<>+32(SB), X7

// SPECIALS sets a bit of mask for each special byte of X0, and overwrites X0 and X1.
// Flipping bit 1 maps a quote to 0x20 and keeps controls below it.
#define SPECIALS(mask) \
	MOVO     X0, X1 \
	PXOR     X5, X1 \
	PMAXUB   X6, X1 \
	PCMPEQB  X6, X1 \
	PCMPEQB  X7, X0 \
	POR      X1, X0 \
	PMOVMSKB X0, mask

#define MARK_VECTOR(offset) \
	MOVOU offset(SI)(R12*1), X0 \
	SPECIALS(R13)               \
	SHLQ  $offset, R13          \
	ORQ   R13, R9

// NEXT_SPECIAL takes the next special byte's position into AX, or leaves for done if there is none.
// A block that would pass the end of the text is read from further back, and its marks are shifted.
// A processor without TZCNT runs it as BSF, which is the same for a word that is not zero.
#define NEXT_SPECIAL(refill, found) \
	TESTQ   R9, R9                    \
	JNZ     found                     \
refill:                               \
	ADDQ    $const_blockSize, R8      \
	CMPQ    R8, DX                    \
	JGE     done                      \
	LEAQ    -const_blockSize(DX), R12 \
	CMPQ    R8, R12                   \
	CMOVQLT R8, R12                   \
	MARK_VECTOR(0)                    \
	MARK_VECTOR(16)                   \
	MARK_VECTOR(32)                   \
	MARK_VECTOR(48)                   \
	MOVQ    R8, CX                    \
	SUBQ    R12, CX                   \
	SHRQ    CX, R9                    \
	TESTQ   R9, R9                    \
	JZ      refill                    \
found:                                \
	TZCNTQ  R9, AX                    \
	ADDQ    R8, AX                    \
	LEAQ    -1(R9), CX                \
	ANDQ    CX, R9

// SKIP_DIGITS moves AX past one digit or more, and leaves the byte after them in CX. It leaves for done if it cannot.
#define SKIP_DIGITS(loop) \
	MOVBLZX (SI)(AX*1), CX \
	SUBL    $'0', CX       \
	CMPL    CX, $9         \
	JHI     done           \
loop:                      \
	INCQ    AX             \
	CMPQ    AX, DX         \
	JGE     done           \
	MOVBLZX (SI)(AX*1), CX \
	LEAL    -48(CX), R12   \
	CMPL    R12, $9        \
	JLS     loop

// func findMembersVector(text string, i int, spans *[maxSpans]span) (found, end int)
//
// SI, DX: the text and its length
// R8, R9: where the block starts, and a bit for each of its special bytes that is not yet taken
// DI:     the span to fill
// R10:    found
// BX:     end
// R11:    where the name starts
// R14:    the verbatim bit, if the member may have it
TEXT ·findMembersVector(SB), NOSPLIT, $0-48
	MOVQ text_base+0(FP), SI
	MOVQ text_len+8(FP), DX
	MOVQ i+16(FP), R11
	MOVQ spans+24(FP), DI
	LOAD_CONSTANTS
	XORL BX, BX
	XORL R10, R10
	XORL R9, R9
	LEAQ -const_blockSize(R11), R8

member:
	NEXT_SPECIAL(refillOpening, foundOpening)
	CMPQ AX, R11
	JNE  done
	CMPB (SI)(AX*1), $'"'
	JNE  done
	INCQ R11
	NEXT_SPECIAL(refillName, foundName)
	LEAQ 3(AX), CX
	CMPQ CX, DX
	JGE  done
	CMPW (SI)(AX*1), $0x3a22 // a quote and a colon
	JNE  done

	// The id is as NewKey makes it. R13 is the name's length.
	MOVL $const_verbatim, R14
	MOVQ AX, R13
	SUBQ R11, R13
	CMPQ R13, $4
	JLT  shortName
	MOVL (SI)(R11*1), CX
	SHLQ $29, CX
	MOVL -4(SI)(AX*1), R12
	XORQ R12, CX

hash:
	ADDQ  R13, CX
	MOVQ  $0x9e3779b97f4a7c15, R12
	IMULQ R12, CX
	SHRQ  $32, CX
	ANDL  $~const_verbatim, CX
	SHLQ  $32, R13
	ORQ   R13, CX
	MOVQ  CX, span_id(DI)
	MOVQ  R11, span_name(DI) // also clears value
	MOVQ  $0, span_size(DI)  // also clears kind
	INCQ  R10

	LEAQ    2(AX), BX
	MOVBLZX (SI)(BX*1), CX
	CMPL    CX, $'"'
	JEQ     string
	CMPL    CX, $' '
	JNE     unquoted
	XORL    R14, R14
	INCQ    BX
	MOVBLZX (SI)(BX*1), CX
	CMPL    CX, $'"'
	JNE     unquoted

string:
	NEXT_SPECIAL(refillValue, foundValue)
	NEXT_SPECIAL(refillString, foundString)
	CMPB    (SI)(AX*1), $'"'
	JNE     done
	INCQ    BX
	MOVL    BX, span_value(DI)
	MOVQ    AX, CX
	SUBQ    BX, CX
	CMOVQEQ CX, R14
	MOVL    CX, span_size(DI)
	MOVB    $const_kindString, span_kind(DI)
	LEAQ    1(AX), BX

separator:
	ORQ  R14, span_id(DI)
	ADDQ $span__size, DI
	CMPQ R10, $const_maxSpans
	JEQ  done
	LEAQ 2(BX), CX
	CMPQ CX, DX
	JGE  done
	CMPB (SI)(BX*1), $','
	JNE  done
	LEAQ 1(BX), R11
	CMPB (SI)(R11*1), $' '
	JNE  member
	INCQ R11
	JMP  member

unquoted:
	CMPL CX, $'9'
	JHI  word
	MOVQ BX, AX
	CMPL CX, $'-'
	JNE  integer
	INCQ AX
	CMPQ AX, DX
	JGE  done

integer:
	MOVQ AX, R13
	SKIP_DIGITS(integerDigit)
	CMPB (SI)(R13*1), $'0'
	JNE  fraction
	INCQ R13
	CMPQ R13, AX
	JNE  done

fraction:
	CMPL CX, $'.'
	JNE  exponent
	INCQ AX
	CMPQ AX, DX
	JGE  done
	SKIP_DIGITS(fractionDigit)

exponent:
	ORL  $0x20, CX
	CMPL CX, $'e'
	JEQ  done
	MOVL $const_kindNumber, R13

// The value is from BX to AX, and its kind is in R13.
scalar:
	MOVL BX, span_value(DI)
	MOVQ AX, CX
	SUBQ BX, CX
	MOVL CX, span_size(DI)
	MOVB R13, span_kind(DI)
	MOVQ AX, BX
	JMP  separator

word:
	LEAQ 4(BX), AX
	CMPQ AX, DX
	JGE  done
	MOVL (SI)(BX*1), CX
	MOVL $const_kindTrue, R13
	CMPL CX, $0x65757274 // true
	JEQ  scalar
	MOVL $const_kindNull, R13
	CMPL CX, $0x6c6c756e // null
	JEQ  scalar
	CMPL CX, $0x736c6166 // fals
	JNE  done
	CMPB (SI)(AX*1), $'e'
	JNE  done
	INCQ AX
	MOVL $const_kindFalse, R13
	JMP  scalar

shortName:
	XORL    CX, CX
	TESTQ   R13, R13
	CMOVQEQ CX, R14
	JEQ     hash
	MOVBLZX (SI)(R11*1), CX
	SHLL    $8, CX
	MOVQ    R13, R12
	SHRQ    $1, R12
	ADDQ    R11, R12
	ORB     (SI)(R12*1), CX
	SHLL    $8, CX
	ORB     -1(SI)(AX*1), CX
	JMP     hash

done:
	MOVQ R10, found+32(FP)
	MOVQ BX, end+40(FP)
	RET

// func copyUntilSpecialVector(to *byte, text string) int
//
// The last vector overlaps the one before.
TEXT ·copyUntilSpecialVector(SB), NOSPLIT, $0-32
	MOVQ to+0(FP), DI
	MOVQ text_base+8(FP), SI
	MOVQ text_len+16(FP), DX
	LOAD_CONSTANTS
	LEAQ -const_vectorSize(DX), R8
	XORQ BX, BX

next:
	CMPQ    BX, R8
	CMOVQGT R8, BX
	MOVOU   (SI)(BX*1), X0
	MOVOU   X0, (DI)(BX*1)
	SPECIALS(AX)
	TESTL   AX, AX
	JNZ     found
	ADDQ    $const_vectorSize, BX
	CMPQ    BX, DX
	JLT     next
	MOVQ    DX, ret+24(FP)
	RET

found:
	TZCNTL AX, AX
	ADDQ   BX, AX
	MOVQ   AX, ret+24(FP)
	RET
