import { findBooks } from "./api.js";
import { joinForm } from "./join.js";
import { resultList } from "./results.js";

document.querySelector("#join").innerHTML = joinForm();
document.querySelector("#query").addEventListener("change", async ({ target }) => {
  document.querySelector("#results").innerHTML = resultList(await findBooks(target.value));
});
