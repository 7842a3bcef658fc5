package fingerprint

import (
	"bytes"
	"encoding/binary"
	"errors"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// method replaces each subject, a string or number, by its fingerprint, or by a Missing value if it has none.
type method func(subjects []sdk.Value) []sdk.Value

func newMethod(o *options) (method, error) {
	d := &digests{Digester: sdk.Digester{Algorithm: strings.ToLower(o.Method), Secret: o.Key}, encode: values.AppendHex}
	if o.Base64 {
		d.encode = appendBase64
	}
	switch o.Method {
	case "PUNCTUATION":
		return each(punctuation), nil
	case "IPV4_NETWORK":
		length, err := prefixLength(o.Key)
		return each(func(text []byte) sdk.Value { return network(text, length) }), err
	case "MURMUR3":
		d.Digester, d.isNumber = sdk.Digester{Algorithm: "murmur3_32"}, true
	case "MURMUR3_128":
		d.Digester = sdk.Digester{Algorithm: "murmur3_128", Seed: 2}
	}
	return d.sum, nil
}

func each(of func(text []byte) sdk.Value) method {
	return func(subjects []sdk.Value) []sdk.Value {
		for i := range subjects {
			subjects[i] = of(subjects[i].Data)
		}
		return subjects
	}
}

func punctuation(text []byte) sdk.Value {
	return sdk.Text(bytes.Map(func(r rune) rune {
		if unicode.IsPunct(r) || unicode.IsSymbol(r) {
			return r
		}
		return -1
	}, text))
}

func network(text []byte, length int) sdk.Value {
	address, err := netip.ParseAddr(values.View(text))
	if err != nil || length > address.BitLen() {
		return sdk.Value{}
	}
	return sdk.Text(netip.PrefixFrom(address.WithZone(""), length).Masked().Addr().AppendTo(nil))
}

// prefixLength finds the number that key spells. A secret cannot be read, so each is tried as a key beside it.
func prefixLength(key sdk.Secret) (int, error) {
	sum := func(d sdk.Digester) []byte {
		d.Algorithm = "sha256"
		return d.Sum([][]byte{nil})
	}
	want := sum(sdk.Digester{Secret: key})
	for length := range int64(129) {
		if bytes.Equal(sum(sdk.Digester{Key: strconv.AppendInt(nil, length, 10)}), want) {
			return int(length), nil
		}
	}
	return 0, errors.New("IPV4_NETWORK needs a key that is a prefix length, such as 24")
}

type digests struct {
	sdk.Digester
	encode   func(dst, digest []byte) []byte
	isNumber bool

	inputs [][]byte
	text   []byte
}

func (d *digests) sum(subjects []sdk.Value) []sdk.Value {
	if len(subjects) == 0 {
		return nil
	}
	d.inputs, d.text = d.inputs[:0], d.text[:0]
	for _, subject := range subjects {
		d.inputs = append(d.inputs, d.inputOf(subject))
	}
	sums := d.Sum(d.inputs)
	size := len(sums) / len(subjects)
	for i := range subjects {
		start, kind := len(d.text), sdk.String
		if sum := sums[i*size:][:size]; d.isNumber {
			d.text, kind = strconv.AppendUint(d.text, uint64(binary.LittleEndian.Uint32(sum)), 10), sdk.Number
		} else {
			d.text = d.encode(d.text, sum)
		}
		subjects[i] = sdk.Value{Kind: kind, Data: d.text[start:]}
	}
	return subjects
}

// inputOf gives Murmur3 a whole number as its bytes, as Logstash does.
func (d *digests) inputOf(subject sdk.Value) []byte {
	n, isInt := subject.Int()
	switch {
	case !isInt || !strings.HasPrefix(d.Algorithm, "murmur3"):
		return subject.Data
	case !d.isNumber && n == int64(int32(n)):
		return binary.LittleEndian.AppendUint32(nil, uint32(n))
	}
	return binary.LittleEndian.AppendUint64(nil, uint64(n))
}

// appendBase64 does without encoding/base64, whose tables would be built at the start of every instance.
func appendBase64(dst, data []byte) []byte {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	for part := range slices.Chunk(data, 3) {
		var padded [4]byte
		copy(padded[1:], part)
		group := binary.BigEndian.Uint32(padded[:])
		dst = append(dst, digits[group>>18], digits[group>>12&63], digits[group>>6&63], digits[group&63])
		copy(dst[len(dst)-3+len(part):], "==")
	}
	return dst
}
