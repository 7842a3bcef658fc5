package kube

import (
	"cmp"
	"maps"
	"slices"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// mirrorAnnotation marks the server's copy of a static pod, and has the UID by which the kubelet knows that.
const mirrorAnnotation = "kubernetes.io/config.mirror"

// apiObject is the part of a pod or a namespace that is decoded.
type apiObject struct {
	Metadata struct {
		Name, Namespace, UID, ResourceVersion string
		Labels, Annotations                   map[string]string
	}
	Spec struct {
		Containers, InitContainers, EphemeralContainers []struct{ Name, Image string }
	}
}

// description is what is kept of a pod, or of a namespace, which has only Name and Labels. It is immutable.
type description struct {
	Namespace   string            `json:"namespace,omitempty"`
	Name        string            `json:"name"`
	UID         string            `json:"uid,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	// Images has each container's image.
	Images map[string]string `json:"images,omitempty"`
}

func (d *description) id() PodID { return PodID{d.Namespace, d.Name, d.UID} }

func (d *description) equal(other *description) bool {
	return maps.Equal(d.Labels, other.Labels) && maps.Equal(d.Annotations, other.Annotations) && maps.Equal(d.Images, other.Images)
}

func describeNamespace(o *apiObject) *description {
	return &description{Name: o.Metadata.Name, Labels: o.Metadata.Labels}
}

func describePod(o *apiObject, withAnnotations bool) *description {
	m := &o.Metadata
	d := &description{
		Namespace: m.Namespace, Name: m.Name, UID: cmp.Or(m.Annotations[mirrorAnnotation], m.UID),
		Labels: m.Labels, Images: map[string]string{},
	}
	if withAnnotations {
		d.Annotations = m.Annotations
	}
	for _, container := range slices.Concat(o.Spec.Containers, o.Spec.InitContainers, o.Spec.EphemeralContainers) {
		d.Images[container.Name] = container.Image
	}
	return d
}

// newFields returns what goes in [kubernetes]. Pod is nil if the server has not described it.
func newFields(file LogFile, node string, pod *description, withAnnotations bool) *event.Constant {
	text := appendMember([]byte("{"), "namespace", file.Pod.Namespace)
	text = appendMember(append(text, ','), "pod", file.Pod.Name)
	text = appendMember(append(text, ','), "pod_uid", file.Pod.UID)
	text = appendMember(append(text, ','), "container", file.Container)
	if pod != nil && pod.Images[file.Container] != "" {
		text = appendMember(append(text, ','), "image", pod.Images[file.Container])
	}
	text = appendMember(append(text, ','), "node", node)
	if pod != nil {
		text = appendMap(append(text, `,"labels":`...), pod.Labels)
	}
	if pod != nil && withAnnotations {
		text = appendMap(append(text, `,"annotations":`...), pod.Annotations)
	}
	fields, _ := event.NewConstant(string(text) + "}") // it is an object
	return fields
}

func appendMember(text []byte, key, value string) []byte {
	return event.AppendQuoted(append(event.AppendQuoted(text, key), ':'), value)
}

func appendMap(text []byte, members map[string]string) []byte {
	text = append(text, '{')
	for i, key := range slices.Sorted(maps.Keys(members)) {
		if i > 0 {
			text = append(text, ',')
		}
		text = appendMember(text, key, members[key])
	}
	return append(text, '}')
}
