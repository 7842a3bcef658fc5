package service

import (
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/text/timefmt"
)

func zoneOffset(s *Session, r request) error {
	name := r.view()
	at := time.Unix(r.int(), 0)
	if name != "" {
		zone, err := timefmt.LoadZone(name)
		if err != nil {
			return refused(err)
		}
		at = at.In(zone)
	}
	abbreviation, offset := at.Zone()
	s.reply.Int(int64(offset))
	s.reply.String(abbreviation)
	s.reply.Bool(at.IsDST())
	return nil
}
