package main

import (
	"context"
	"errors"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/wasmpipe/wasmpipe/abi"
)

// manifestOf runs a module that has just been built, for its manifest as JSON.
func manifestOf(module []byte) ([]byte, error) {
	ctx := context.Background()
	features := api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter().WithCoreFeatures(features))
	defer runtime.Close(ctx)
	wasi_snapshot_preview1.MustInstantiate(ctx, runtime)

	var answer []byte
	keep := func(_ context.Context, m api.Module, ptr, size uint32) {
		piece, _ := m.Memory().Read(ptr, size)
		answer = append(answer, piece...)
	}
	_, err := runtime.NewHostModuleBuilder("wasmpipe").
		NewFunctionBuilder().WithFunc(keep).Export("answer").
		NewFunctionBuilder().WithFunc(func(uint32) {}).Export("receive").
		NewFunctionBuilder().WithFunc(func(_, _, _, _ uint32) int32 { return -1 }).Export("call").
		Instantiate(ctx)
	if err != nil {
		return nil, err
	}
	guest, err := runtime.InstantiateWithConfig(ctx, module, wazero.NewModuleConfig().WithStartFunctions("_initialize", abi.ExportManifest))
	if err != nil {
		return nil, err
	}
	manifest, _, ok := abi.Next(answer)
	if !ok {
		return nil, errors.New("its answer is not a value")
	}
	return append(manifest.AppendJSON(nil), '\n'), guest.Close(ctx)
}
