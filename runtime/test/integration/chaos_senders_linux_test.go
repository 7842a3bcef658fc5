//go:build integration

package integration

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	lumber "github.com/elastic/go-lumber/client/v2"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var chaosInputs = []string{"file", "http", "beats", "kafka"}

const (
	eventsPerSend = 6
	sendPeriod    = 100 * time.Millisecond
	// crowdSize is more connections than the process has descriptors.
	crowdSize = 80
)

// chaosSenders feeds the four inputs. No event is sent twice, so a second try cannot hide a loss.
type chaosSenders struct {
	httpAddress, beatsAddress, broker string
	log                               *rotatedLog
	// stop returns when the last send has.
	stop func()

	web      *http.Client
	beats    *lumber.SyncClient
	producer *kgo.Client
	crowd    []net.Conn
}

func startChaosSenders(t *testing.T, l *ledger, instance int, logPath string) *chaosSenders {
	// On an address of its own, no other test can take a port while wasmpipe is down.
	host := fmt.Sprintf("127.77.%d.%d", os.Getpid()%256, instance+1)
	s := &chaosSenders{log: &rotatedLog{path: logPath, ledger: l}, web: &http.Client{Transport: new(http.Transport), Timeout: 10 * time.Second}}
	s.httpAddress, s.beatsAddress = twoVacantAddresses(t, host)
	s.broker, s.producer = startKafka(t)

	ctx, cancel := context.WithCancel(context.Background())
	var sending sync.WaitGroup
	s.stop = func() {
		cancel()
		sending.Wait()
	}
	for input, send := range map[string]func(ids []int) error{"file": s.log.write, "http": s.post, "beats": s.sendWindow, "kafka": s.produce} {
		sending.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(sendPeriod) {
				if ids := l.newIDs(input, eventsPerSend); send(ids) == nil {
					l.acknowledge(ids)
				}
			}
		})
	}
	t.Cleanup(s.stop)
	t.Cleanup(s.dismissCrowd)
	return s
}

func twoVacantAddresses(t *testing.T, host string) (string, string) {
	first, err := net.Listen("tcp", host+":0")
	must(t, err)
	defer first.Close()
	second, err := net.Listen("tcp", host+":0")
	must(t, err)
	defer second.Close()
	return first.Addr().String(), second.Addr().String()
}

// startKafka starts a broker with the topic logs.
func startKafka(t *testing.T) (address string, producer *kgo.Client) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(2, "logs"), kfake.GroupMinSessionTimeout(time.Second))
	must(t, err)
	t.Cleanup(cluster.Close)
	// kfake miscounts the members that have joined once one goes while it waits to sync, and then sits out the whole rebalance.
	cluster.ControlKey(kmsg.JoinGroup.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		request.(*kmsg.JoinGroupRequest).RebalanceTimeoutMillis = 2000
		return nil, nil, false
	})
	address = cluster.ListenAddrs()[0]
	producer, err = kgo.NewClient(kgo.SeedBrokers(address), kgo.DefaultProduceTopic("logs"), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()))
	must(t, err)
	t.Cleanup(producer.Close)
	return address, producer
}

func chaosEvent(id int) []byte {
	return fmt.Appendf(nil, `{"id":%d,"message":%q}`, id, strings.Repeat("x", id%200))
}

func chaosLines(ids []int) (text []byte) {
	for _, id := range ids {
		text = append(append(text, chaosEvent(id)...), '\n')
	}
	return text
}

func (s *chaosSenders) post(ids []int) error {
	response, err := s.web.Post("http://"+s.httpAddress, "application/x-ndjson", bytes.NewReader(chaosLines(ids)))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return errors.New(response.Status)
	}
	return nil
}

func (s *chaosSenders) sendWindow(ids []int) (err error) {
	if s.beats == nil {
		if s.beats, err = lumber.SyncDial(s.beatsAddress, lumber.Timeout(10*time.Second)); err != nil {
			return err
		}
	}
	var window []any
	for _, id := range ids {
		window = append(window, json.RawMessage(chaosEvent(id)))
	}
	if _, err = s.beats.Send(window); err != nil {
		s.beats.Close()
		s.beats = nil
	}
	return err
}

func (s *chaosSenders) produce(ids []int) error {
	var records []*kgo.Record
	for _, id := range ids {
		records = append(records, kgo.SliceRecord(chaosEvent(id)))
	}
	return s.producer.ProduceSync(context.Background(), records...).FirstErr()
}

// gatherCrowd opens idle connections, which last until the process ends or dismissCrowd.
func (s *chaosSenders) gatherCrowd() {
	s.dismissCrowd()
	for i := range crowdSize {
		// A reload may have closed the port for a moment.
		if c, err := net.Dial("tcp", []string{s.httpAddress, s.beatsAddress}[i%2]); err == nil {
			s.crowd = append(s.crowd, c)
		}
	}
}

func (s *chaosSenders) dismissCrowd() {
	for _, c := range s.crowd {
		c.Close()
	}
	s.crowd = nil
}

// rotatedLog writes only between rotations, since copytruncate itself loses what is written during one.
type rotatedLog struct {
	path   string
	ledger *ledger

	mu        sync.Mutex
	ids       []int // in the current file
	rotations int
	rotated   []rotatedFile // oldest first
}

type rotatedFile struct {
	number int
	path   string
	ids    []int
}

func (l *rotatedLog) write(ids []int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	l.ids = append(l.ids, ids...)
	_, err = file.Write(chaosLines(ids))
	return errors.Join(err, file.Close())
}

func (l *rotatedLog) rotate(how string) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rotations++
	path := fmt.Sprint(l.path, ".", l.rotations)
	if how == "copytruncate" {
		err = os.WriteFile(path, chaosLines(l.ids), 0o600)
	} else {
		err = os.Rename(l.path, path)
	}
	err = errors.Join(err, os.WriteFile(l.path, nil, 0o600))
	if how == "compress" {
		err = errors.Join(err, writeGzip(path+".gz", chaosLines(l.ids)), os.Remove(path))
		path += ".gz"
	}
	l.rotated = append(l.rotated, rotatedFile{l.rotations, path, l.ids})
	l.ids = nil
	return errors.Join(err, l.prune())
}

// prune deletes old files whose events have all arrived, so that their inodes are used again.
func (l *rotatedLog) prune() (err error) {
	const kept = 5
	l.rotated = slices.DeleteFunc(l.rotated, func(f rotatedFile) bool {
		isDone := f.number <= l.rotations-kept && l.ledger.haveArrived(f.ids)
		if isDone {
			err = errors.Join(err, os.Remove(f.path))
		}
		return isDone
	})
	return err
}

func writeGzip(path string, text []byte) error {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	_, _ = w.Write(text) // a buffer takes everything
	w.Close()
	return os.WriteFile(path, compressed.Bytes(), 0o600)
}
