package syntax

import "slices"

// The names that a Reference can start with.
const (
	EventName    = "event"
	VariableName = "var"
)

// Expr is an expression: a pointer to one of the types that embed Node.
type Expr interface {
	Range() Range
	// Children returns the expressions directly inside this one.
	Children() []Expr
}

// Node is the place of an expression.
type Node struct{ At Range }

// Range returns where the whole expression stands.
func (n *Node) Range() Range { return n.At }

// Literal is null, a bool, a number or text.
type Literal struct {
	Node
	// Value is missing for a number that is out of range.
	Value Value
}

// NewText returns a Literal of text.
func NewText(text string, at Range) Expr {
	return &Literal{Node: Node{At: at}, Value: String(text, at)}
}

// Word is a map's key that is written without quotes. It stands for its own text.
type Word struct {
	Node
	Text string
}

// Template is text in quotes: its parts, joined.
type Template struct {
	Node
	Parts []Expr
}

// List is [a, b].
type List struct {
	Node
	Items []Expr
}

// Map is { key = value }.
type Map struct {
	Node
	Entries []Entry
}

// Entry is one member of a Map.
type Entry struct{ Key, Value Expr }

// Reference is a name, followed by keys that are written out: event.a[0].
type Reference struct {
	Node
	Name  string
	Steps []Step
	// IsLocal says that a For around the reference declares the name.
	IsLocal bool
}

// Selection is keys that are written out, after anything but a name: (a).b[0].
type Selection struct {
	Node
	Source Expr
	Steps  []Step
}

// Step is one key of a Reference or a Selection.
type Step struct {
	// Key has the range of the whole step. It is missing for a number that is out of range.
	Key Value
	// IsDotted says that it was written .key, not [key].
	IsDotted bool
}

// Index is collection[key], for a key that has to be computed.
type Index struct {
	Node
	Collection, Key Expr
}

// Group is an expression in parentheses, or alone in quotes as "${inner}". It has the inner value.
type Group struct {
	Node
	Inner    Expr
	IsQuoted bool
	// Spelling is the inner expression in HCL, if it was embedded in another language.
	Spelling string
}

// Unary is !operand or -operand.
type Unary struct {
	Node
	Operator string
	Operand  Expr
}

// Binary applies one of || && == != < <= > >= + - * / and %.
type Binary struct {
	Node
	Operator    string
	Left, Right Expr
}

// Conditional is condition ? then : else.
type Conditional struct {
	Node
	Condition, Then, Else Expr
}

// Call is name(args).
type Call struct {
	Node
	Name      string
	NameRange Range
	Args      []Expr
	// ExpandsLast says that the last argument is a list of further arguments.
	ExpandsLast bool
}

// For is [for key, value in collection : item if condition], or with a Key, { for ... : Key => Item }.
type For struct {
	Node
	// KeyName is "" if only the value is named.
	KeyName, ValueName string
	Collection, Item   Expr
	// Key and Condition may be nil.
	Key, Condition Expr
	// Groups says that the items of equal keys are gathered in lists.
	Groups bool
}

// Splat is source[*].each. A SplatItem in Each stands for each item of the source.
type Splat struct {
	Node
	Source, Each Expr
}

// SplatItem is the current item of the nearest Splat.
type SplatItem struct{ Node }

// Join is the items of a list as one text: a loop in a template.
type Join struct {
	Node
	List Expr
}

// Native is any other construct of one language. Only File.Compute
// can evaluate it, so it cannot be applied to an event.
type Native struct {
	Node
	// Description names it in messages.
	Description string
	// Parts are the expressions in it, so that their names can be checked.
	Parts []Expr
}

func (*Literal) Children() []Expr       { return nil }
func (*Word) Children() []Expr          { return nil }
func (*Reference) Children() []Expr     { return nil }
func (e *Template) Children() []Expr    { return e.Parts }
func (e *List) Children() []Expr        { return e.Items }
func (e *Selection) Children() []Expr   { return []Expr{e.Source} }
func (e *Index) Children() []Expr       { return []Expr{e.Collection, e.Key} }
func (e *Group) Children() []Expr       { return []Expr{e.Inner} }
func (e *Unary) Children() []Expr       { return []Expr{e.Operand} }
func (e *Binary) Children() []Expr      { return []Expr{e.Left, e.Right} }
func (e *Conditional) Children() []Expr { return []Expr{e.Condition, e.Then, e.Else} }
func (e *Call) Children() []Expr        { return e.Args }
func (e *Native) Children() []Expr      { return e.Parts }

func (*SplatItem) Children() []Expr { return nil }
func (e *Splat) Children() []Expr   { return []Expr{e.Source, e.Each} }
func (e *Join) Children() []Expr    { return []Expr{e.List} }

func (e *For) Children() []Expr {
	children := []Expr{e.Collection, e.Key, e.Item, e.Condition}
	return slices.DeleteFunc(children, func(child Expr) bool { return child == nil })
}

func (e *Map) Children() []Expr {
	children := make([]Expr, 0, 2*len(e.Entries))
	for _, entry := range e.Entries {
		children = append(children, entry.Key, entry.Value)
	}
	return children
}

// Walk calls visit for expr and then for everything inside it.
func Walk(expr Expr, visit func(Expr)) {
	visit(expr)
	for _, child := range expr.Children() {
		Walk(child, visit)
	}
}
