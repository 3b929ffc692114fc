export { calcPrice } from "npm:@pydantic/genai-prices@0.1.13";
