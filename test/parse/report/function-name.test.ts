import { expect, test } from "vitest";
import { functionName } from "../../../src/parse/report/function-name.js";

test.each([
  ["ring_pop.isra.0", "ring_pop"],
  ["_Reset", "_Reset"],
  ["_ZN4ring", "_ZN4ring"],
  ["__ZNK4ring5Queue4sizeEv", "ring::Queue::size"],
  ["_ZN12_GLOBAL__N_15drainEv", "(anonymous namespace)::drain"],
  ["_ZThn16_N4ring5Queue3putB5cxx11Ei", "ring::Queue::put"],
  ["_ZNSt6vectorIiSaIiEE2atEm", "std::vector::at"],
  ["_Znwm", "operator"],
  ["ring::Queue<std::pair<int, int> >::put", "ring::Queue::put"],
  ["_RINvCs1a_4ring3popRShEB2_.llvm.77", "ring::pop"],
  ["_RNCNvCs1a_4ring3run0B3_", "ring::run::{closure}"],
  ["_ZN40_$LT$ring..Ring$u20$as$u20$ring..Ops$GT$5ioctl17h0123456789abcdefE", "<ring::Ring as ring::Ops>::ioctl"],
  ["_RNvB_3pop", "_RNvB_3pop"],
])("%s is %s", (symbol, name) => expect(functionName(symbol)).toBe(name));
