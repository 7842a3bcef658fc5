package sdk

import (
	"errors"
	"reflect"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
)

// Map is an option's map, in the order written.
//
// An options struct may have fields of type string, bool, int, int64, float64,
// time.Duration, Size, Field, Template, Expression, Secret and Value (anything), and slices
// and Maps of those. A pointer to one is nil if the option was left out. Tags
// describe each to the host, which checks pipeline files against them:
//
//	option:"name" or option:"name,required"
//	default:"text"    JSON, unless the type is written as a string
//	choices:"a,b"
//	grant:"file_read" the value gives the plugin access; see abi.Grant
//	help:"One sentence."
type Map[V any] []Entry[V]

// Entry is one key and value of a Map.
type Entry[V any] struct {
	Key   string
	Value V
}

// Size is an option's number of bytes, which users may write as "64MiB".
type Size int64

// Secret is an option whose text the host keeps. Services accept it in place of that text.
type Secret struct{ handle uint32 }

// IsSet reports whether the option was given.
func (s Secret) IsSet() bool { return s.handle != 0 }

func optionName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("option"), ",")
	return name
}

func isMap(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && strings.HasPrefix(t.Elem().Name(), "Entry[")
}

func optionType(t reflect.Type) abi.Type {
	switch t {
	case reflect.TypeFor[time.Duration]():
		return abi.TypeDuration
	case reflect.TypeFor[Size]():
		return abi.TypeSize
	case reflect.TypeFor[Field]():
		return abi.TypeField
	case reflect.TypeFor[Template]():
		return abi.TypeTemplate
	case reflect.TypeFor[Expression]():
		return abi.TypeExpression
	case reflect.TypeFor[Secret]():
		return abi.TypeSecret
	case reflect.TypeFor[Value]():
		return abi.TypeAny
	}
	switch t.Kind() {
	case reflect.String:
		return abi.TypeString
	case reflect.Bool:
		return abi.TypeBool
	case reflect.Int, reflect.Int64:
		return abi.TypeInt
	case reflect.Float64:
		return abi.TypeNumber
	case reflect.Pointer:
		return optionType(t.Elem())
	case reflect.Slice:
		if isMap(t) {
			return abi.MapOf(optionType(t.Elem().Field(1).Type))
		}
		return abi.ListOf(optionType(t.Elem()))
	}
	panic("sdk: an option cannot have the type " + t.String())
}

func decodeOptions(given Value, into reflect.Value) error {
	for i := range into.NumField() {
		name := optionName(into.Type().Field(i))
		if v := given.Get(name); v.Kind != Missing {
			if err := decodeOption(v, into.Field(i)); err != nil {
				return errors.New(name + ": " + err.Error())
			}
		}
	}
	return nil
}

// decodeOption trusts that the host has checked v against the manifest.
func decodeOption(v Value, into reflect.Value) (err error) {
	switch target := into.Addr().Interface().(type) {
	case *Field:
		*target, err = NewField(v.String())
		return err
	case *Template:
		*target, err = NewTemplate(v.String(), ForText)
		return err
	case *Expression:
		target.handle = handleOf(v)
		return nil
	case *Secret:
		target.handle = handleOf(v)
		return nil
	case *Value:
		*target = v
		return nil
	}
	switch into.Kind() {
	case reflect.String:
		into.SetString(v.String())
	case reflect.Bool:
		into.SetBool(v.Kind == True)
	case reflect.Int, reflect.Int64:
		n, _ := v.Int()
		into.SetInt(n)
	case reflect.Float64:
		f, _ := v.Float()
		into.SetFloat(f)
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return decodeOption(v, into.Elem())
	case reflect.Slice:
		return decodeCollection(v, into)
	}
	return nil
}

func decodeCollection(v Value, into reflect.Value) error {
	for rest := results(v.Data); len(rest) > 0; {
		into.Grow(1)
		into.SetLen(into.Len() + 1)
		element := into.Index(into.Len() - 1)
		if v.Kind == Object {
			element.Field(0).SetString(rest.next().String())
			element = element.Field(1)
		}
		if err := decodeOption(rest.next(), element); err != nil {
			return err
		}
	}
	return nil
}
