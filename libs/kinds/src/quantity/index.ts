export { isQuantity, parseQuantity } from './quantity.ts';
