// Package syntax is the tree that a front end makes of a pipeline file: blocks,
// attributes and expressions, each with its place in the text.
//
// The tree says what was written, and belongs to no one language. A front end
// knows no plugin, option or default: package config checks those on the tree.
package syntax

import "regexp"

// Pos is a position in a file's text.
type Pos struct {
	// Line counts from 1. It may be 0 in an Error, which is placed by Byte alone.
	Line int
	Byte int
}

// Range is the text from Start up to End. The zero Range is in no file.
type Range struct {
	Filename   string
	Start, End Pos
}

// Overlaps reports whether two ranges share a byte.
func (r Range) Overlaps(other Range) bool {
	return r.Filename == other.Filename && max(r.Start.Byte, other.Start.Byte) < min(r.End.Byte, other.End.Byte)
}

// Error is one thing that is wrong with a pipeline file.
type Error struct {
	Range   Range
	Message string
}

// Comment is a comment, from its # on.
type Comment struct {
	Text  string
	Range Range
	// Trails says that it follows something on its line.
	Trails bool
}

// File is a parsed file.
type File struct {
	Body *Body
	// Compute evaluates an expression of this file that does not mention the
	// event, by the rules of the file's language. A language needs it only if it
	// has loops or Native expressions, or operators outside conditions; otherwise it is nil.
	Compute func(Expr, Scope) (Value, []Error)
}

// Scope is what an expression can use. The zero Scope has no variables and no functions.
type Scope struct {
	// Variable returns the value of var.name, which never changes.
	Variable func(name string) (Value, bool)
	// Functions names what Call can run.
	Functions []string
	Call      func(name string, args []Value) (Value, error)
}

// Body is the inside of a block, or a whole file. Both lists are in source
// order, and no two attributes have the same name.
type Body struct {
	Attributes []*Attribute
	Blocks     []*Block
}

// Attribute is name = expression.
type Attribute struct {
	Name      string
	Expr      Expr
	NameRange Range
	// Range covers the name and the expression.
	Range Range
}

// Block is type "label" { body }.
type Block struct {
	Type      string
	Labels    []Label
	Body      *Body
	TypeRange Range
	// Range covers the type and the labels, not the body.
	Range Range
}

// Label is a name after a block's type.
type Label struct {
	Text  string
	Range Range
}

var identifier = regexp.MustCompile(`^[\pL\p{Nl}_][\pL\p{Nl}\p{Mn}\p{Mc}\p{Nd}\p{Pc}-]*$`)

// IsIdentifier reports whether a name can be written without quotes.
func IsIdentifier(name string) bool { return identifier.MatchString(name) }
