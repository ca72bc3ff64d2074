// Types for onnxruntime-node 1.17.0, which ships none. It is the last version that installs from npm alone.
declare module "onnxruntime-node" {
  export class Tensor {
    constructor(type: "int64", data: BigInt64Array, dims: number[]);
    readonly data: Float32Array;
    readonly dims: number[];
  }

  export class InferenceSession {
    static create(file: string, options: { intraOpNumThreads: number }): Promise<InferenceSession>;
    readonly inputNames: string[];
    run(inputs: Record<string, Tensor>): Promise<Record<string, Tensor>>;
  }
}
