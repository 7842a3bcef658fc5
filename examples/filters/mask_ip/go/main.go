// Command mask_ip is a filter that sets the last octet of an IPv4 address to 0.
package main

import sdk "github.com/wasmpipe/wasmpipe/sdk/go"

type options struct {
	Field sdk.Field `option:"field,required" help:"The field that holds the address."`
}

func init() {
	sdk.RegisterFilter(sdk.Info{
		Name: "mask_ip", Version: "1.0.0", Threadsafe: true,
		Summary: "Sets the last octet of an IPv4 address to 0.",
	}, configure)
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	address := s.Read(o.Field)
	return sdk.EachEvent(func(e sdk.Event) {
		ip := e.Get(address)
		last := lastOctet(ip.Data)
		if ip.Kind != sdk.String || last < 0 {
			e.Unmatched()
			return
		}
		ip.Data[last] = '0'
		e.Set(o.Field, sdk.Text(ip.Data[:last+1]))
	}), nil
}

// lastOctet returns where the last octet starts, or -1 if text is no IPv4 address.
func lastOctet(text []byte) int {
	start, dots, octet := 0, 0, 0
	for i, c := range text {
		if c == '.' && i > start {
			start, dots, octet = i+1, dots+1, 0
		} else if octet = octet*10 + int(c-'0'); c-'0' > 9 || octet > 255 {
			return -1
		}
	}
	if dots != 3 || start == len(text) {
		return -1
	}
	return start
}

func main() {}
