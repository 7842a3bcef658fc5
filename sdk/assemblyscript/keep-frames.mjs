// A compiler transform, which `wasmpipe plugin build` applies.
// It keeps the plugin's own functions from being inlined, so that a stack trace names them.
export default class KeepFrames {
  afterCompile(module) {
    const { binaryen } = this;
    const isOwn = (name) => !/^~lib\/|(^|\/)(wasmpipe|sdk\/assemblyscript)\//.test(name);
    for (let i = 0; i < module.getNumFunctions(); i++) {
      const { name } = binaryen.getFunctionInfo(module.getFunctionByIndex(i));
      if (isOwn(name)) {
        binaryen.setPassArgument("no-inline", name);
        module.runPasses(["no-inline"]);
      }
    }
  }
}
