package wasmtest

// Code is a run of encoded instructions. Join runs with + or Seq.
type Code string

// Instructions without immediates, or on memory 0.
const (
	Unreachable Code = "\x00"
	Nop         Code = "\x01"
	Else        Code = "\x05"
	End         Code = "\x0b"
	Return      Code = "\x0f"
	Drop        Code = "\x1a"
	Select      Code = "\x1b"
	MemorySize  Code = "\x3f\x00"
	MemoryGrow  Code = "\x40\x00"
	I32Eqz      Code = "\x45"
	I32Eq       Code = "\x46"
	I32Ne       Code = "\x47"
	I32LtS      Code = "\x48"
	I32LtU      Code = "\x49"
	I32GtS      Code = "\x4a"
	I32GtU      Code = "\x4b"
	I32Add      Code = "\x6a"
	I32Sub      Code = "\x6b"
	I32Mul      Code = "\x6c"
	I32DivU     Code = "\x6e"
	I32And      Code = "\x71"
	I32Or       Code = "\x72"
	I32Xor      Code = "\x73"
	RefNull     Code = "\xd0\x70"
	MemoryCopy  Code = "\xfc\x0a\x00\x00"
	MemoryFill  Code = "\xfc\x0b\x00"
)

// Spin loops forever.
const Spin Code = "\x03\x40\x0c\x00\x0b"

// Seq joins instructions.
func Seq(parts ...Code) Code {
	var out []byte
	for _, p := range parts {
		out = append(out, p...)
	}
	return Code(out)
}

// Op encodes any opcode with unsigned immediates.
func Op(opcode byte, immediates ...uint32) Code {
	out := []byte{opcode}
	for _, v := range immediates {
		out = append(out, leb(v)...)
	}
	return Code(out)
}

// Block, Loop and If wrap a body that takes and leaves no values. The body of an If may hold an Else.
func Block(body ...Code) Code { return "\x02\x40" + Seq(body...) + End }
func Loop(body ...Code) Code  { return "\x03\x40" + Seq(body...) + End }
func If(body ...Code) Code    { return "\x04\x40" + Seq(body...) + End }

// BrTable takes its default label last.
func BrTable(labels ...uint32) Code {
	return Op(0x0e, append([]uint32{uint32(len(labels) - 1)}, labels...)...)
}

func Br(label uint32) Code               { return Op(0x0c, label) }
func BrIf(label uint32) Code             { return Op(0x0d, label) }
func Call(function uint32) Code          { return Op(0x10, function) }
func CallIndirect(typeIndex uint32) Code { return Op(0x11, typeIndex, 0) }
func LocalGet(index uint32) Code         { return Op(0x20, index) }
func LocalSet(index uint32) Code         { return Op(0x21, index) }
func LocalTee(index uint32) Code         { return Op(0x22, index) }
func GlobalGet(index uint32) Code        { return Op(0x23, index) }
func GlobalSet(index uint32) Code        { return Op(0x24, index) }
func TableSet(table uint32) Code         { return Op(0x26, table) }
func I32Load(offset uint32) Code         { return Op(0x28, 0, offset) }
func I32Load8U(offset uint32) Code       { return Op(0x2d, 0, offset) }
func I32Store(offset uint32) Code        { return Op(0x36, 0, offset) }
func I32Store8(offset uint32) Code       { return Op(0x3a, 0, offset) }
func I32Const(v int32) Code              { return "\x41" + signed(int64(v)) }
func I64Const(v int64) Code              { return "\x42" + signed(v) }
func RefFunc(function uint32) Code       { return Op(0xd2, function) }
func TableGrow(table uint32) Code        { return Op(0xfc, 15, table) }
func TableSize(table uint32) Code        { return Op(0xfc, 16, table) }
func TableFill(table uint32) Code        { return Op(0xfc, 17, table) }

func signed(v int64) Code {
	var out []byte
	for ; v < -64 || v > 63; v >>= 7 {
		out = append(out, byte(v)|0x80)
	}
	return Code(append(out, byte(v)&0x7f))
}
