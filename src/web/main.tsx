import "./without-eval.js";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { answers } from "./api.js";
import { App } from "./app.js";

createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={answers}>
    <App />
  </QueryClientProvider>,
);
