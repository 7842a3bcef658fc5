package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/decorate"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input/kube"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input/tail"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// maxOpenPodLogs covers a full node, since a deleted pod's last lines can be read only from a file that is open.
const maxOpenPodLogs = 1024

func kubernetesSchema() abi.Plugin {
	return abi.Plugin{Name: "kubernetes", Summary: "Follows the logs of a node's pods, and adds what the API server knows of each.", Options: []abi.Option{
		{Name: "node", Type: abi.TypeString, Description: "The name of this node. The default is the variable NODE_NAME."},
		{Name: "path", Type: abi.TypeString, Default: "/var/log/pods", Description: "The folder in which the kubelet keeps the logs of pods."},
		{Name: "kubeconfig", Type: abi.TypeString, Description: "A kubeconfig file, whose current context is used in place of the service account."},
		{Name: "service_account_dir", Type: abi.TypeString, Default: "/var/run/secrets/kubernetes.io/serviceaccount",
			Description: "The folder with the service account's token, ca.crt and namespace."},
		{Name: "label_selector", Type: abi.TypeString, Description: `Takes only the pods whose labels match, such as "app=web,tier!=db".`},
		{Name: "namespace_selector", Type: abi.TypeString, Description: "Takes only the pods whose namespace has labels that match."},
		{Name: "annotations", Type: abi.TypeBool, Description: "Whether to add each pod's annotations."},
		{Name: "start_position", Type: abi.TypeString, Default: "beginning", Choices: []string{"beginning", "end"},
			Description: `"end" skips what files hold at the very first start.`},
	}}
}

// containerChain puts the container formats ahead of the codecs that are written, unless those name one.
func containerChain(written []codec.Spec) []codec.Spec {
	if slices.ContainsFunc(written, func(s codec.Spec) bool { return s.Name == "cri" || s.Name == "docker" }) {
		return written
	}
	if len(written) == 0 {
		return []codec.Spec{{Name: "container"}}
	}
	first := written[0]
	if first.Name == "line" || first.Name == "plain" {
		return slices.Concat([]codec.Spec{{Name: "container", Options: first.Options}}, written[1:])
	}
	// The options for framing move to the codec that now comes first.
	arena := event.NewArena()
	framing, others := arena.Object(), arena.Object()
	for name, value := range first.Options.All() {
		if name == "charset" || name == "delimiter" || name == "max_event_bytes" {
			framing = arena.Put(framing, name, value)
		} else {
			others = arena.Put(others, name, value)
		}
	}
	first.Options = others
	return slices.Concat([]codec.Spec{{Name: "container", Options: framing}, first}, written[1:])
}

// kubernetesInput reads the environment only in Open, so that check and test work away from a cluster.
type kubernetesInput struct {
	base
	config kube.Config
	root   string

	own    kube.PodID
	client *kube.Client
	cache  *kube.Cache
	tailer *tail.Tailer
	// sources has the latest source of each log, by its live path.
	sources map[string]podSource
	// dangling has when each link that leads nowhere was first seen.
	dangling map[string]time.Time
	// isRunning is unset during Open, whose reload may yet fail.
	isRunning bool
}

type podSource struct {
	pod    kube.PodID
	fields *event.Constant
	source *record.Source
}

func newKubernetes(b base) (_ record.Input, err error) {
	k := &kubernetesInput{base: b, sources: map[string]podSource{}, config: kube.Config{
		Annotations: b.Options.Get("annotations").Kind() == abi.True,
		StateDir:    b.StateDir, Log: b.Log, Problems: b.Problems,
	}}
	k.config.LabelSelector, err = kube.ParseSelector(b.Options.Get("label_selector").Text())
	if err != nil {
		return nil, fmt.Errorf("label_selector: %w", err)
	}
	k.config.NamespaceSelector, err = kube.ParseSelector(b.Options.Get("namespace_selector").Text())
	if err != nil {
		return nil, fmt.Errorf("namespace_selector: %w", err)
	}
	if b.Options.Get("path").Text() == "" {
		return nil, errors.New("path must name the folder with the logs of pods")
	}
	k.root, err = filepath.Abs(k.pathOption("path"))
	return k, err
}

func (k *kubernetesInput) pathOption(name string) string {
	path := k.Options.Get(name).Text()
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(k.Dir, path)
}

func (k *kubernetesInput) Claims() []record.Claim { return k.stateClaims() }

func (k *kubernetesInput) Open() (err error) {
	k.config.Node = strings.ToValidUTF8(cmp.Or(k.Options.Get("node").Text(), os.Getenv("NODE_NAME")), "\uFFFD")
	if k.config.Node == "" {
		return errors.New("the node's name is not known: write node, or set NODE_NAME, in a pod from the field spec.nodeName")
	}
	if k.Options.Get("kubeconfig").Text() != "" {
		k.client, err = kube.FromKubeconfig(k.pathOption("kubeconfig"))
	} else {
		k.client, err = kube.FromServiceAccount(k.pathOption("service_account_dir"))
	}
	if err != nil {
		return err
	}
	k.own = kube.OwnPod(k.pathOption("service_account_dir"))
	k.cache = kube.NewCache(k.config)
	k.isRunning = false
	k.tailer = tail.New(tail.Config{
		Find:            k.find,
		Selects:         k.selects,
		Judge:           k.judge,
		Rejudge:         k.cache.Changed(),
		HasOwnFolders:   true,
		IsAllText:       true,
		Decoding:        k.decoding,
		StateDir:        k.StateDir,
		Log:             k.Log,
		Problems:        k.Problems,
		Descriptors:     k.Descriptors.Reading,
		MaxOpenFiles:    maxOpenPodLogs,
		UnfinishedBytes: k.UnfinishedBytes,
		StartAtEnd:      k.Options.Get("start_position").Text() == "end",
		Failed:          k.logFailure,
	})
	return errors.Join(k.base.Open(), k.tailer.Open())
}

func (k *kubernetesInput) Run(ctx context.Context, sink record.Sink) error {
	k.isRunning = true
	stop := k.cache.Start(k.client)
	defer stop()
	return k.tailer.Run(ctx, sink)
}

func (k *kubernetesInput) Close() error { return k.tailer.Close() }

func (k *kubernetesInput) logFailure(path string, err error) {
	k.Log.Error().Err(readFailure(path, err)).Msg("Cannot read a file; the others go on, and it will be tried again")
}

func (k *kubernetesInput) judge(path string) (tail.Verdict, *record.Source) {
	file, _ := kube.ParseLogPath(k.root, path) // only such paths are selected
	verdict, fields := k.cache.Judge(file)
	if verdict != tail.Read {
		return verdict, nil
	}
	known := k.sources[file.Live]
	if known.fields != fields {
		known = podSource{file.Pod, fields, k.source(file.Live, true)}
		known.source.Decorations = k.Decorations.With(decorate.Arrival{Fixed: &decorate.Fixed{Name: "kubernetes", Value: fields}})
		k.sources[file.Live] = known
	}
	return verdict, known.source
}
