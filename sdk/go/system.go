package sdk

import (
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
)

// The levels for Log.
const (
	LevelDebug = abi.LevelDebug
	LevelInfo  = abi.LevelInfo
	LevelWarn  = abi.LevelWarn
	LevelError = abi.LevelError
)

// Log writes a line to wasmpipe's log, under the plugin's id.
func Log(level abi.Level, message string) {
	r := newRequest()
	r.Int(int64(level))
	r.String(message)
	mustCall(abi.ServiceLog)
}

// Count adds to a counter of the plugin's own, which the API and /metrics show.
func Count(name string, amount uint32) {
	r := newRequest()
	r.String(name)
	r.Int(int64(amount))
	mustCall(abi.ServiceCounterAdd)
}

// Now returns the pipeline's clock.
func Now() time.Time {
	newRequest()
	reply := mustCall(abi.ServiceClock)
	return time.Unix(0, reply.int())
}

// Sleep waits without using up the call's time limit. It reports false if it
// was cut short, by a shutdown or by the limit on a call's waiting.
func Sleep(d time.Duration) bool {
	newRequest().Int(int64(d))
	_, err := call(abi.ServiceSleep)
	return err == nil
}

// ReadFile returns the bytes of a file that an option grants. They are the caller's to keep.
func ReadFile(path string) ([]byte, error) {
	newRequest().String(path)
	reply, err := callOwned(abi.ServiceFileRead)
	return reply.next().Data, err
}

// FileStamp changes when its file does.
type FileStamp struct{ Size, ModifiedNanos int64 }

// StatFile returns the stamp of a file that an option grants.
func StatFile(path string) (FileStamp, error) {
	newRequest().String(path)
	reply, err := call(abi.ServiceFileStat)
	return FileStamp{reply.int(), reply.int()}, err
}

// ListFiles returns, in order, the paths of the files in a granted folder whose
// names match glob. Given a granted file, it returns that.
func ListFiles(path, glob string) ([]string, error) {
	r := newRequest()
	r.String(path)
	r.String(glob)
	reply, err := call(abi.ServiceFileList)
	var paths []string
	for len(reply) > 0 {
		paths = append(paths, reply.next().String())
	}
	return paths, err
}
