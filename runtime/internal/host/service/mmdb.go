package service

import (
	"fmt"
	"net/netip"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/mmdb"
	"github.com/wasmpipe/wasmpipe/runtime/internal/shared"
)

// The keys of databases and their views in the table of shared resources.
type (
	databaseKey grant.Place
	viewKey     struct {
		database *mmdb.Database
		kind     abi.Kind
		shape    string
	}
)

const (
	// maxDatabases is how many one instance may open. They are too large to count toward its budget.
	maxDatabases = 8
	// viewSize is what the results that a view remembers usually take.
	viewSize = 4 << 20
)

func openDatabase(s *Session, r request) error {
	place, err := s.plugin.Grants.Locate(abi.GrantFileRead, r.text())
	if err != nil {
		return refused(err)
	}
	if !s.resources.Holds(databaseKey(place)) {
		if s.databases == maxDatabases {
			return refused(fmt.Errorf("a plugin may open %d databases", maxDatabases))
		}
		s.databases++
	}
	database, _ := shared.Get(s.resources, databaseKey(place), func() (*mmdb.Database, error) { return mmdb.New(place), nil })
	accesses := s.beginAccess(place)
	var databaseType string
	err = s.wait(func() (err error) {
		databaseType, err = database.Load()
		return err
	})
	// The plugin depends on the type alone: a newer file of that type needs no reload.
	if accesses != nil {
		accesses.add(place, databaseType, err)
	}
	if err == nil {
		s.reply.Handle(s.keep(database, 0))
		s.reply.String(databaseType)
	}
	return err
}

func bindDatabase(s *Session, r request) error {
	database := lookupAs[*mmdb.Database](s, r.next(), "a database")
	shape := r.next()
	if len(shape.Data) > mmdb.MaxShapeBytes {
		return refused(fmt.Errorf("a shape is at most %d bytes long", mmdb.MaxShapeBytes))
	}
	key := viewKey{database, shape.Kind, string(shape.Data)}
	view, err := shared.Get(s.resources, key, func() (*mmdb.View, error) { return mmdb.NewView(database, shape) })
	if err == nil {
		s.reply.Handle(s.keep(view.NewCursor(), viewSize))
	}
	return refused(err)
}

func lookUpAddresses(s *Session, r request) error {
	cursor := lookupAs[*mmdb.Cursor](s, r.next(), "a bound database")
	if database := cursor.Database(); database.IsDue(s.plugin.Now()) {
		if err := s.wait(database.Refresh); err != nil {
			s.plugin.Log.Warn().Err(err).Msg("Cannot read the database again, so what it held before stays in use")
		}
	}
	for addresses := r.array(); addresses.more(); {
		address, ok := parseAddress(addresses.view())
		if !ok {
			s.reply.Value(abi.Value{})
			s.reply.Int(0)
			continue
		}
		start := len(s.reply)
		bits, err := cursor.Append(&s.reply, address)
		if err != nil {
			s.plugin.Log.Warn().Err(err).Msg("The database is damaged")
		}
		s.reply.Int(int64(bits))
		s.spend(editWork + len(s.reply) - start)
		s.checkReply()
	}
	return nil
}

// parseAddress takes an IPv6 address in brackets too, and one that maps an IPv4 address as that address.
func parseAddress(text string) (netip.Addr, bool) {
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		text = text[1 : len(text)-1]
	}
	// A zone would be interned, with text that the request owns.
	text, _, _ = strings.Cut(text, "%")
	address, err := netip.ParseAddr(text)
	return address.Unmap(), err == nil
}
